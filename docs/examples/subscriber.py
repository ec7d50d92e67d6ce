"""Print each change of a Control. Usage: python subscriber.py BOOTSTRAP_SERVERS [TOPIC]"""

import json
import sys

from kafka import KafkaConsumer

consumer = KafkaConsumer(
    sys.argv[2] if len(sys.argv) > 2 else "tieout.events",
    bootstrap_servers=sys.argv[1],
    group_id="python-example",
    auto_offset_reset="earliest",
    enable_auto_commit=False,
)
seen: set[str] = set()  # Delivery is at least once. A real subscriber stores the ids with what it does.

for message in consumer:
    event = json.loads(message.value)
    if event["type"] == "tieout.control.status_changed.v1" and event["id"] not in seen:
        seen.add(event["id"])
        change = event["data"]
        print(f"{change['control']}: {change['from']} -> {change['to']} ({change['reason']})", flush=True)
    consumer.commit()
