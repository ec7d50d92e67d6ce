"""A local server of the Messages API that answers from a script, for the real SDK to talk to."""

import json
import threading
from dataclasses import dataclass, field
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from uuid import uuid4


@dataclass
class Raw:
    status: int
    body: object
    headers: dict = field(default_factory=dict)


def message(*content, stop="tool_use", tokens=100):
    usage = {"input_tokens": tokens - 10, "output_tokens": 10, "cache_read_input_tokens": None}
    return {"type": "message", "role": "assistant", "content": list(content), "stop_reason": stop, "usage": usage}


def call(name, /, **arguments):
    return {"type": "tool_use", "id": f"toolu_{uuid4().hex}", "name": name, "input": arguments}


def use(name, /, **arguments):
    return message(call(name, **arguments))


def finding(outcome, *evidence, criterion="The condition holds"):
    return {"criterion": criterion, "outcome": outcome, "explanation": "As shown.", "evidence": list(evidence)}


def submit(*findings, **more):
    return use("submit_findings", summary="Examined.", findings=list(findings), **more)


def review(*objections, criterion="The condition holds"):
    """With no objection, it agrees."""
    return use("submit_review", objections=[{"criterion": criterion, "objection": one} for one in objections])


def says(text, stop="end_turn"):
    return message({"type": "text", "text": text}, stop=stop)


def fault(status, kind="api_error", code=None, **headers):
    error = {"type": kind, "message": f"A scripted {kind}", **({"details": {"error_code": code}} if code else {})}
    return Raw(status, {"type": "error", "error": error}, {"retry-after": "0.01"} | headers)


class LocalServer(ThreadingHTTPServer):
    daemon_threads = True
    request_queue_size = 256

    def __init__(self, handler):
        super().__init__(("127.0.0.1", 0), handler)
        self.url = f"http://127.0.0.1:{self.server_port}"
        threading.Thread(target=self.serve_forever, args=(0.02,), daemon=True).start()

    def handle_error(self, request, client_address):
        """Clients hang up on purpose in these tests."""

    def close(self):
        self.shutdown()
        self.server_close()


class Handler(BaseHTTPRequestHandler):
    def log_message(self, *_):
        pass

    def body(self):
        return self.rfile.read(int(self.headers.get("content-length", 0)))

    def answer(self, reply):
        reply = reply if isinstance(reply, Raw) else Raw(200, reply)
        body = reply.body if isinstance(reply.body, bytes) else json.dumps(reply.body).encode()
        self.send_response(reply.status)
        for name, value in {"content-type": "application/json", "content-length": len(body), **reply.headers}.items():
            self.send_header(name, str(value))
        self.end_headers()
        self.wfile.write(body)


class ScriptedModel:
    """Gives the script's replies in order, and then the last one for ever. A reply may be a function of the handler.

    The second examiner has a script of its own, which agrees by default. Its requests are in `reviews`.
    """

    def __init__(self):
        self.play(says("No script."))
        self.play_reviews(review())
        self.released = threading.Event()
        self._lock = threading.Lock()
        model = self

        class Messages(Handler):
            def do_POST(self):
                self.request_body = json.loads(self.body())
                with model._lock:
                    if any(tool["name"] == "submit_review" for tool in self.request_body.get("tools", ())):
                        script, requests = model._review_script, model.reviews
                    else:
                        script, requests = model._script, model.requests
                        model.calls.append((self.path, self.headers))
                    reply = script[min(len(requests), len(script) - 1)]
                    requests.append(self.request_body)
                self.answer(reply(self) if callable(reply) else reply)

        self._server = LocalServer(Messages)
        self.url = self._server.url

    def play(self, *script):
        self._script, self.requests, self.calls = script, [], []

    def play_reviews(self, *script):
        self._review_script, self.reviews = script, []

    def held(self, reply):
        """A reply that waits until the test sets `released`."""
        return lambda handler: self.released.wait(120) and reply

    def told(self, turn=-1):
        """What the request of a turn told the model last."""
        content = self.requests[turn]["messages"][-1]["content"]
        return content if isinstance(content, str) else "\n".join(b.get("content") or b["text"] for b in content)

    def close(self):
        self.released.set()
        self._server.close()
