"""Topics that are deleted, trimmed or refused, and `tieout republish`."""

import json
import threading
from contextlib import closing
from dataclasses import replace
from uuid import uuid4

import psycopg
import pytest
from kafka import OffsetAndMetadata, TopicPartition
from kafka.admin import ConfigResource
from kafka.structs import MemberState

from adapters.messaging.kafka_subscription import KafkaSubscription
from application.ports.messaging import TopicState
from domain.shared.errors import Unavailable
from tests.support.in_process import InProcess
from tests.support.org import eventually
from tests.support.shell import as_environment
from tests.support.topic import caught_up, delete_topic, describe_topic, lag_of, read_topic, stored
from workers.consumers.publish_events import Relay

pytestmark = pytest.mark.server_setup


@pytest.fixture(autouse=True)
def short_pauses(monkeypatch):
    monkeypatch.setattr("workers.consumers.publish_to_organizations._SURVEY_SECONDS", 0.3)
    monkeypatch.setattr("workers.consumers.publish_events.WAIT_SECONDS", 0.1)
    monkeypatch.setattr("adapters.messaging.kafka_subscription._CHECK_SECONDS", 0.3)
    monkeypatch.setattr("workers.consumers.publish_events._IDLE_CHECK_SECONDS", 0.3)


@pytest.fixture
def command_line(setup, tmp_path, monkeypatch, capsys):
    def of(org):
        own = {"kafka_topic_per_organization": org.settings.kafka_topic_per_organization}
        for name, value in as_environment(setup | own).items():
            monkeypatch.setenv(name, value)
        return InProcess(org, tmp_path, monkeypatch, capsys)

    return of


def values(kafka, topic):
    return sorted(message.value for message in read_topic(kafka, topic))


def own_topic(org, admin):
    return f"{org.settings.kafka_topic}.{admin.get('/organization')['id']}"


def metric(org, name):
    lines = org.http.get("/metrics").text.splitlines()
    return next(float(line.split()[1]) for line in lines if line.startswith(f"tieout_{name} "))


def relay_once(org):
    with closing(Relay(org.services, org.services.bus, threading.Event())) as relay:
        relay.step()


def as_0_1_0_left_it(org):
    for name in org.services.positions.starting_with("relay/"):
        org.services.positions.set(name, 0)


def test_topics_that_are_deleted_under_running_workers_are_made_anew_and_filled_and_nothing_is_done_twice(
    open_org, kafka, caplog
):
    org = open_org(kafka_topic_per_organization=True)
    topics = [org.settings.kafka_topic, own_topic(org, org.admin)]
    org.add_test()
    org.run()
    org.restore()
    eventually(lambda: caught_up(org))
    assert metric(org, "topic_lost_timestamp_seconds") == 0
    for topic in topics:
        delete_topic(kafka, topic, auto_create=True)
    eventually(lambda: caught_up(org))
    assert org.status() == "executed", "the failure from before the Review is not applied again"
    for topic in topics:
        assert len(describe_topic(kafka, topic)["partitions"]) == 2
        assert f"The topic {topic} was deleted" in caplog.text
    assert org.run()["effects"]["controls"] == {"C-1": "changed"}
    assert (len(org.events("run.claimed")), org.services.dead_letters.count()) == (2, 0)
    eventually(lambda: all(set(values(kafka, topic)) == set(stored(org)) for topic in topics))
    assert metric(org, "topic_lost_timestamp_seconds") > 0


def test_a_topic_that_is_lost_while_no_relay_runs_shows_until_it_is_republished(org, kafka, command_line):
    tieout, topic, other = command_line(org), org.settings.kafka_topic, org.new_organization()
    before = set(threading.enumerate())
    relay_once(org)
    delete_topic(kafka, topic)
    with pytest.raises(Unavailable):
        org.services.bus.publish(topic, [(b"key", stored(org)[-1])])
    eventually(lambda: "tieout-network-thread" not in {one.name for one in set(threading.enumerate()) - before}, 30)
    assert lag_of(org).relay == org.services.log.head()
    with closing(org.services.bus.clients.consumer(topic)) as consumer:
        consumer.poll(300)
    assert describe_topic(kafka, topic)["partitions"] == [], "neither sending, receiving nor looking makes it"
    with kafka.admin() as admin:
        admin.create_topics({topic: {"num_partitions": 1}}, wait_for_metadata=True)
    assert (metric(org, "failing_topics"), metric(org, "relay_lag")) == (1, org.services.log.head())
    told = tieout("doctor")
    assert (told.status, f"The topic {topic} was deleted" in told.stdout) == (1, True)

    everything = stored(org) + stored(org, other)
    assert tieout("republish").stdout == f"Sent {len(everything)} events to {topic}.\n"
    relay_once(org)
    assert (values(kafka, topic), len(describe_topic(kafka, topic)["partitions"])) == (sorted(everything), 2)
    assert (metric(org, "failing_topics"), metric(org, "relay_lag")) == (0, 0)
    told = tieout("doctor")
    assert (told.status, "was found lost on" in told.stdout) == (0, True)

    with closing(Relay(org.services, org.services.bus, threading.Event())) as running:
        running.step()
        assert tieout("republish --after 2").status == 0
        assert tieout(f"republish --organization {other.get('/organization')['id']}").status == 0
    again = stored(org)[2:] + stored(org, other)[2:] + stored(org, other)
    assert values(kafka, topic) == sorted(everything + again)
    assert "There is no organization" in tieout(f"republish --organization {uuid4()}").stderr


def test_neither_retention_nor_an_upgrade_is_a_loss_but_a_loss_from_before_the_upgrade_is_found(
    open_org, kafka, command_line
):
    org = open_org(kafka_topic_per_organization=True)
    main, own = org.settings.kafka_topic, own_topic(org, org.admin)
    command_line(org)("republish")
    as_0_1_0_left_it(org)
    with kafka.admin() as admin:
        admin.delete_records({TopicPartition(main, number): -1 for number in (0, 1)})
    assert (lag_of(org).relay, metric(org, "failing_topics")) == (0, 0)
    org.add_test()
    org.start_workers()
    eventually(lambda: caught_up(org) and values(kafka, own) == sorted(stored(org)))
    org.stop_workers()
    assert metric(org, "topic_lost_timestamp_seconds") == 0

    delete_topic(kafka, main, auto_create=True)
    org.services.bus.close()
    org.services.bus.publish(main, [(b"key", stored(org)[-1])])
    as_0_1_0_left_it(org)
    relay_once(org)
    assert set(values(kafka, main)) == set(stored(org))


def test_where_brokers_give_topics_no_id_a_loss_shows_in_the_end_offsets(org, kafka, monkeypatch):
    bus, ensure = org.services.bus, org.services.bus.ensure
    monkeypatch.setattr(bus, "ensure", lambda topic: replace(ensure(topic), id=0))
    relay_once(org)
    relay_once(org)
    assert values(kafka, bus.topic()) == sorted(stored(org))
    delete_topic(kafka, bus.topic(), auto_create=True)
    bus.close()
    bus.publish(bus.topic(), [(b"key", stored(org)[-1])])
    relay_once(org)
    assert set(values(kafka, bus.topic())) == set(stored(org))


def test_an_offset_that_was_reached_in_an_earlier_topic_skips_nothing(org, kafka):
    bus, got = org.services.bus, []
    relay_once(org)
    with kafka.admin() as admin:
        ends = admin.list_partition_offsets({TopicPartition(bus.topic(), number): -1 for number in (0, 1)})
        stale = {partition: OffsetAndMetadata(end.offset, "12345", -1) for partition, end in ends.items()}
        bus.lag(["runs"])  # It waits for the group's coordinator.
        admin.alter_group_offsets(f"{org.settings.kafka_group_prefix}-runs", stale)
    assert bus.lag(["runs"]) == {"runs": len(stored(org))}
    with closing(bus.subscribe("runs")) as subscription:
        eventually(lambda: subscription.deliver(got.append, 1) or len(got) >= len(stored(org)))
    assert (sorted(message.value for message in got), bus.lag(["runs"])) == (sorted(stored(org)), {"runs": 0})


def test_a_member_that_joined_before_it_knew_the_topic_receives_though_its_next_join_outlasts_a_poll(org, kafka):
    bus, got, topic = org.services.bus, [], org.services.bus.topic()
    consumer = bus.clients.consumer(topic)
    member = consumer.group_metadata
    with closing(KafkaSubscription(TopicState, lambda: consumer)) as subscription:
        eventually(lambda: subscription.deliver(got.append, 1) or member().state == MemberState.STABLE)
        first = member().generation_id
        relay_once(org)
        eventually(lambda: consumer.partitions_for_topic(topic))
        eventually(lambda: subscription.deliver(got.append, 0) or member().generation_id > first)
        eventually(lambda: subscription.deliver(got.append, 1) or len(got) >= len(stored(org)))
    assert sorted(message.value for message in got) == sorted(stored(org))


def test_a_refused_topic_holds_up_only_its_organization_which_catches_up_in_order(open_org, kafka, command_line):
    org = open_org(kafka_topic_per_organization=True)
    other = org.new_organization()
    refused, healthy = own_topic(org, org.admin), own_topic(org, other)
    with kafka.admin() as admin:
        small = {"num_partitions": 1, "configs": {"max.message.bytes": "100"}}
        admin.create_topics({refused: small}, wait_for_metadata=True)
    org.add_test()
    assert org.run()["effects"]["controls"] == {"C-1": "changed"}
    org.new_system(other, "Fraud")
    eventually(lambda: values(kafka, healthy) == sorted(stored(org, other)) and metric(org, "failing_topics") == 1)
    assert metric(org, "relay_lag") > 0
    told = command_line(org)("doctor")
    assert (told.status, f"Kafka refuses the topic {refused}" in told.stdout) == (1, True)
    with kafka.admin() as admin:
        admin.alter_configs([ConfigResource("topic", refused, {"max.message.bytes": "1000000"})])
    eventually(lambda: caught_up(org) and metric(org, "failing_topics") == 0)
    seqs = [int(json.loads(message.value)["seq"]) for message in read_topic(kafka, refused)]
    assert seqs == list(range(1, len(seqs) + 1)) and len(seqs) >= len(stored(org)) - 1


def test_a_gap_in_one_organizations_log_holds_up_only_its_own_topic_and_shows_as_lag(open_org, kafka):
    org = open_org(kafka_topic_per_organization=True)
    other = org.new_organization()
    with psycopg.connect(org.settings.database_url.get_secret_value()) as owner:
        owner.execute("alter table tieout_events disable trigger all")
        owner.execute("delete from tieout_events where organization_id = %s and seq = 6", [org.actor.organization])
    org.start_workers()
    eventually(lambda: set(values(kafka, own_topic(org, other))) == set(stored(org, other)), 60)
    assert lag_of(org).relay > 0
