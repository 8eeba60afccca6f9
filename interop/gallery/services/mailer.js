// Writes a mail for each order. Its bug: it only logs a send that failed.
const { Kafka, logLevel, Partitioners } = require('kafkajs');

const mended = process.argv.includes('--mended');
const kafka = new Kafka({ brokers: process.argv[2].split(','), logLevel: logLevel.WARN });
const producer = kafka.producer({ createPartitioner: Partitioners.DefaultPartitioner });
const consumer = kafka.consumer({ groupId: 'mailer', heartbeatInterval: 500, maxWaitTimeInMs: 200 });

async function mail({ message }) {
  try {
    await producer.send({ topic: 'invoices', messages: [{ key: message.key, value: message.value }] });
  } catch (error) {
    console.error('cannot send a mail:', error.message);
    if (mended) throw error;
  }
}

async function main() {
  // KafkaJS stops a consumer after an error that it does not retry.
  consumer.on(consumer.events.CRASH, ({ payload }) => payload.restart || process.exit(1));
  await Promise.all([producer.connect(), consumer.connect()]);
  await consumer.subscribe({ topic: 'orders', fromBeginning: true });
  await consumer.run({ eachMessage: mail });
}

main();
