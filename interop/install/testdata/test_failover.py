def test_a_new_leader_takes_over(kafka):
    kafka.create_topic("orders")
    first = kafka.leader("orders")
    kafka.fault("kill", "leader(orders/0)", for_="1m")
    assert kafka.leader("orders") != first


def test_healing_and_offsets(kafka):
    kafka.fault("pause", "broker-1")
    kafka.heal()
    assert kafka.committed("a/b") == {}
    assert len(kafka.bootstrap.split(",")) == 3
