"""A loopback server that plays a script, for faults that only real sockets show."""

import json
import select
import socket
import threading
from contextlib import suppress
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer


def head(status=200, **headers):
    lines = [f"{name.replace('_', '-')}: {value}\r\n" for name, value in headers.items()]
    return f"HTTP/1.1 {status} X\r\n{''.join(lines)}\r\n".encode()


def reply(body=b"", status=200, **headers):
    body = body if isinstance(body, bytes) else json.dumps(body).encode()
    return head(status, content_length=len(body), **headers) + body


def drip(first, rest, pause=0.05):
    """Send `first` at once, then `rest` a byte at a time."""

    def play(handler):
        handler.wfile.write(first)
        for byte in rest:
            if handler.server.done.wait(pause):
                break
            handler.wfile.write(bytes([byte]))

    return play


def silence(handler):
    handler.server.done.wait(20)


def hang_up(data=b""):
    def play(handler):
        handler.wfile.write(data)
        handler.close_connection = True

    return play


def tunnel(handler):
    """Answer a CONNECT to a loopback port, as a proxy does."""
    with socket.create_connection(("127.0.0.1", int(handler.path.split(":")[1]))) as upstream:
        handler.wfile.write(head())
        other_end = {upstream: handler.connection, handler.connection: upstream}
        while ready := select.select(list(other_end), [], [], 5)[0]:
            if not (data := ready[0].recv(2**16)):
                break
            other_end[ready[0]].sendall(data)
    handler.close_connection = True


class Handler(BaseHTTPRequestHandler):
    protocol_version = "HTTP/1.1"

    def do_POST(self):
        self.body = self.rfile.read(int(self.headers.get("content-length", 0)))
        server = self.server
        with server.lock:
            step = server.script[min(len(server.seen), len(server.script) - 1)]
            server.seen.append((self.path, self.headers, self.body))
        with suppress(OSError):
            self.wfile.write(step) if isinstance(step, bytes) else step(self)

    do_GET = do_CONNECT = do_POST


class Wire(ThreadingHTTPServer):
    """Each request gets the script's next step, bytes or a function. The last step repeats."""

    request_queue_size = 128

    def __init__(self, *script, tls=None):
        super().__init__(("127.0.0.1", 0), Handler)
        self.script, self.seen = list(script), []
        self.lock, self.done = threading.Lock(), threading.Event()
        self.url = f"{'https' if tls else 'http'}://127.0.0.1:{self.server_port}"
        if tls:
            self.socket = tls.wrap_socket(self.socket, server_side=True)

    def handle_error(self, request, client_address):
        pass  # Clients hang up on purpose here.

    def __enter__(self):
        threading.Thread(target=self.serve_forever, args=(0.005,), daemon=True).start()
        return self

    def __exit__(self, *exc_info):
        self.done.set()
        self.shutdown()
        self.server_close()
