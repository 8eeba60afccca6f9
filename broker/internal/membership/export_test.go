package membership

const MaxProducerIDWaiters = maxProducerIDWaiters
