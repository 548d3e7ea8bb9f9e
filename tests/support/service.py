"""A detection service on loopback, which bills each call and misbehaves on request."""

import email
import io
import json
import threading
import time
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from typing import NamedTuple

import numpy as np
import soundfile


def mean_power(samples, sample_rate):
    return float(np.mean(samples.astype(np.float64) ** 2))


class Call(NamedTuple):
    time: float
    path: str
    headers: dict
    fields: dict
    file: tuple
    """The form field and the name of the file, or `()` if it was the body."""
    wav: bytes


class Reply(NamedTuple):
    status: int
    body: object = ""
    """Text is sent as it is, and anything else as JSON."""
    headers: dict | None = None
    seconds_per_byte: float = 0


class Service(ThreadingHTTPServer):
    """Answers `{"result": {"probability": model(samples, sample_rate)}}`, or the model's `Reply`.

    Each call uses up the first of `replies`, where None stands for the usual answer.
    """

    def __init__(self, model, tls):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.model, self.calls, self.replies = model, [], []
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)
        self.origin = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        self.url = f"{self.origin}/detect"

    def detector(self, name="vendor", **http):
        http = {"url": self.url, "score": "result.probability", **http}
        return {"name": name, "http": http, "higher_is": "bonafide"}

    def handle_error(self, request, client_address):
        """Clients are killed on purpose here."""


class _Handler(BaseHTTPRequestHandler):
    def do_POST(self):
        arrived, service = time.time(), self.server
        size, file, fields = int(self.headers["Content-Length"]), (), {}
        if len(wav := self.rfile.read(size)) < size:
            # The client was killed while it sent the clip, so there is nothing to score or bill.
            return
        if (kind := self.headers["Content-Type"]).startswith("multipart/"):
            form = email.message_from_bytes(f"Content-Type: {kind}\r\n\r\n".encode() + wav)
            for part in form.get_payload():
                name = part.get_param("name", header="Content-Disposition")
                if part.get_filename():
                    wav, file = part.get_payload(decode=True), (name, part.get_filename())
                else:
                    fields[name] = part.get_payload()
        service.calls.append(Call(arrived, self.path, dict(self.headers), fields, file, wav))
        reply = service.replies.pop(0) if service.replies else None
        reply = reply or service.model(*soundfile.read(io.BytesIO(wav), dtype="float32"))
        if not isinstance(reply, Reply):
            reply = Reply(200, {"result": {"probability": float(reply)}})
        self._send(reply)

    def _send(self, reply):
        body = (reply.body if isinstance(reply.body, str) else json.dumps(reply.body)).encode()
        self.send_response(reply.status)
        for key, value in {"Content-Length": len(body), **(reply.headers or {})}.items():
            self.send_header(key, str(value))
        self.end_headers()
        for part in [bytes([byte]) for byte in body] if reply.seconds_per_byte else [body]:
            time.sleep(reply.seconds_per_byte)
            self.wfile.write(part)

    def log_message(self, *arguments):
        pass


@contextmanager
def scoring_service(model=mean_power, tls=None):
    with Service(model, tls) as service:
        thread = threading.Thread(target=service.serve_forever, args=(0.005,))
        thread.start()
        try:
            yield service
        finally:
            service.shutdown()
            thread.join()
