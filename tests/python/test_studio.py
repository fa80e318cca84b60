"""Under Python the studio's workers are started through the interpreter. tests/page tests the studio itself."""

import json
import socket
import subprocess
import sys
from urllib.parse import parse_qs, urlsplit


def messages(address, order):
    """Sends one order over a WebSocket, and yields what comes back."""
    parts = urlsplit(address)
    token = parse_qs(parts.query)["token"][0]
    with socket.create_connection((parts.hostname, parts.port), timeout=60) as line, line.makefile("rb") as reader:
        headers = f"Host: {parts.netloc}\r\nConnection: Upgrade\r\nUpgrade: websocket\r\nSec-WebSocket-Version: 13\r\n"
        line.sendall(f"GET /{token}/socket HTTP/1.1\r\n{headers}Sec-WebSocket-Key: {'A' * 22}==\r\n\r\n".encode())
        while reader.readline().strip():
            pass
        payload = json.dumps(order).encode()
        # A text frame with a length of two bytes, and a mask of zeros.
        line.sendall(b"\x81\xfe" + len(payload).to_bytes(2) + bytes(4) + payload)
        while True:
            length = reader.read(2)[1]
            yield json.loads(reader.read(int.from_bytes(reader.read(2)) if length == 126 else length))


def test_a_worker_answers_and_imports_nothing_from_the_folder(tmp_path):
    (tmp_path / "situa.py").write_text("raise SystemExit('this is not the package')")
    subject = {"path": "m.situa", "text": "measure y = 6 * 7", "turned": []}
    job = {"id": 1, "do": "figures", "subject": subject, "is_edited": True, "pinned": {}}
    words = [sys.executable, "-m", "situa", "studio", "--no-open", tmp_path]
    with subprocess.Popen(words, stdout=subprocess.PIPE, stderr=subprocess.DEVNULL, text=True) as server:
        try:
            order = {"do": "work", "lane": "figures", "afresh": True, "job": job}
            heard = (message["said"] for message in messages(server.stdout.readline().strip(), order))
            figures = next(said["figures"] for said in heard if "figures" in said)
        finally:
            server.kill()
    assert figures["measures"][0]["value"] == "42"
