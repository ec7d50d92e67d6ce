"""The topic, as an outside program sees it."""

from contextlib import closing

from kafka import KafkaConsumer, KafkaProducer, TopicPartition


def read_topic(kafka, topic):
    """Every message that the topic has now."""
    with closing(
        KafkaConsumer(bootstrap_servers=kafka.address, allow_auto_create_topics=False, enable_auto_commit=False)
    ) as consumer:
        partitions = [TopicPartition(topic, number) for number in consumer.partitions_for_topic(topic) or ()]
        if not partitions:
            return []
        consumer.assign(partitions)
        consumer.seek_to_beginning()
        total, messages = sum(consumer.end_offsets(partitions).values()), []
        while len(messages) < total:
            messages += [record for records in consumer.poll(500).values() for record in records]
        return messages


def produce(kafka, topic, *values):
    with closing(KafkaProducer(bootstrap_servers=kafka.address)) as producer:
        for value in values:
            producer.send(topic, value, b"a-key").get(30)
