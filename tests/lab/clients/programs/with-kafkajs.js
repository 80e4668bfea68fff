// TASK ADDRESS GROUP: one task of trial.py, with KafkaJS.
const { Kafka, logLevel } = require("kafkajs");

const [task, address, groupId] = process.argv.slice(2);
const topic = "orders";

function client(sasl) {
  return new Kafka({ brokers: [address], connectionTimeout: 10000, logLevel: logLevel.ERROR, sasl });
}

async function connected(part) {
  await part.connect();
  return part;
}

// Before 1.6 the admin client cannot ask for log ends, so this is the layer that its consumer uses.
async function cluster(sasl) {
  const kafka = client(sasl);
  const create = Object.getOwnPropertySymbols(kafka).find((it) => /createCluster/i.test(it.description));
  const inner = await connected(kafka[create]({}));
  await inner.addTargetTopic(topic);
  return inner;
}

async function logEnds(admin) {
  if (admin.fetchTopicOffsets) return admin.fetchTopicOffsets(topic);
  const [ends] = await (await cluster()).fetchTopicsOffset([{ topic, partitions: [{ partition: 0 }] }]);
  return ends.partitions;
}

async function lag() {
  const admin = await connected(client().admin());
  const first = (offsets) => offsets.find((it) => it.partition === 0).offset;
  const commits = await admin.fetchOffsets({ groupId, topic });
  const ends = await logEnds(admin);
  return `lag ${first(ends) - first(commits[0].partitions ?? commits)}`;
}

async function consume() {
  const consumer = await connected(client().consumer({ groupId, maxWaitTimeInMs: 200 }));
  await consumer.subscribe({ topic });
  await new Promise((resolve, reject) => {
    consumer.on(consumer.events.COMMIT_OFFSETS, resolve);
    consumer.run({ eachMessage: async () => {} }).catch(reject);
  });
  return "consumed";
}

async function produce() {
  const producer = await connected(client().producer({ createPartitioner: () => () => 2 }));
  await producer.send({ topic, messages: [{ key: "k", value: "v" }] });
  return "produced";
}

async function logIn() {
  const sasl = { mechanism: task.toLowerCase(), username: "app", password: "app-secret" };
  return `partitions ${(await cluster(sasl)).findTopicPartitionMetadata(topic).length}`;
}

(({ lag, consume, produce })[task] ?? logIn)().then((result) => {
  console.log(result);
  process.exit(0);
});
