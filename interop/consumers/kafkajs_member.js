// A group member that uses KafkaJS. Arguments: BROKERS GROUP TOPIC.
const { Kafka, logLevel } = require("kafkajs");

/**
 * @param {string} brokers
 * @param {string} groupId
 * @param {string} topic
 * @returns {Promise<void>}
 */
async function main(brokers, groupId, topic) {
  const kafka = new Kafka({ brokers: brokers.split(","), logLevel: logLevel.WARN });
  const consumer = kafka.consumer({ groupId, heartbeatInterval: 500, maxWaitTimeInMs: 500 });
  process.once("SIGTERM", () => consumer.disconnect());
  await consumer.connect();
  await consumer.subscribe({ topics: [topic], fromBeginning: true });
  await consumer.run({
    eachMessage: async ({ partition, message }) => console.log(`record ${partition} ${message.offset} ${message.value}`),
  });
}

const [brokers, groupId, topic] = process.argv.slice(2);
main(brokers, groupId, topic);
