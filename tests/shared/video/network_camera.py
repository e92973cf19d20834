"""A camera on loopback that serves MJPEG and MP4 over HTTP, and H.264 over RTSP, behind a login."""

import base64
import re
import socket
import ssl
import struct
import threading
import time
from contextlib import suppress
from http.client import parse_headers
from socketserver import StreamRequestHandler, ThreadingTCPServer

LOGIN = "admin:hunter2"
_DESCRIPTION = b"v=0\r\ns=camera\r\nt=0 0\r\nm=video 0 RTP/AVP 96\r\na=rtpmap:96 H264/90000\r\na=control:video\r\n"


class NetworkCamera(ThreadingTCPServer):
    """`/silent` never answers, `/udp` refuses TCP, and `/garbled` has only one good picture.

    With `stalls`, a stream stays open after its last frame. `tls` is a certificate and its key.
    """

    daemon_threads = True

    def __init__(self, jpeg, h264, mp4, tls=None):
        super().__init__(("127.0.0.1", 0), _Handler)
        self.jpeg, self.h264, self.mp4 = jpeg, h264, mp4
        self.stalls, self.transport_stream = False, b""
        if tls:
            context = ssl.SSLContext(ssl.PROTOCOL_TLS_SERVER)
            context.load_cert_chain(*tls)
            self.socket = context.wrap_socket(self.socket, server_side=True, do_handshake_on_connect=False)
        self.closing = threading.Event()
        threading.Thread(target=self.serve_forever, args=(0.01,), daemon=True).start()

    def url(self, scheme, path, login=LOGIN):
        return f"{scheme}://{login}@127.0.0.1:{self.server_address[1]}{path}"

    def server_close(self):
        self.closing.set()
        self.shutdown()
        super().server_close()


class _Handler(StreamRequestHandler):
    udp_port = None

    def handle(self):
        with suppress(ConnectionError, ssl.SSLError):
            while self._answer():
                pass

    def _answer(self):
        """Answer one request, and say whether to wait for another."""
        if not (request := self.rfile.readline().decode()):
            return False
        method, path, self.protocol = request.split()
        self.headers = parse_headers(self.rfile)
        if "/silent" in path:
            self.server.closing.wait()
        elif self.headers["Authorization"] != f"Basic {base64.b64encode(LOGIN.encode()).decode()}":
            self._reply("401 Unauthorized", 'WWW-Authenticate: Basic realm="camera"', body=b"")
            return method != "GET"
        elif method == "GET":
            self._get(path)
        elif method == "PLAY":
            self._play()
        elif method == "SETUP" and "/udp" in path:
            self._set_up_udp()
            return True
        else:
            transport = "Transport: RTP/AVP/TCP;unicast;interleaved=0-1"
            self._reply("200 OK", "Session: 1", transport, body=_DESCRIPTION if method == "DESCRIBE" else b"")
            return True
        return False

    def _set_up_udp(self):
        if ports := re.search(r"client_port=(\d+)-\d+", self.headers["Transport"]):
            self.udp_port = int(ports[1])
            self._reply("200 OK", "Session: 1", f"Transport: RTP/AVP;unicast;{ports[0]}", body=b"")
        else:
            self._reply("461 Unsupported Transport", body=b"")

    def _reply(self, status, *headers, body=None):
        length = [] if body is None else [f"Content-Length: {len(body)}"]
        lines = [f"{self.protocol} {status}", f"CSeq: {self.headers['CSeq']}", *headers, *length, "", ""]
        self.wfile.write("\r\n".join(lines).encode() + (body or b""))

    def _get(self, path):
        if path.startswith("/mjpeg"):
            self._reply("200 OK", "Content-Type: multipart/x-mixed-replace; boundary=frame")
            part = b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(self.server.jpeg)
            for _ in range(10):
                self.wfile.write(part + self.server.jpeg + b"\r\n")
                time.sleep(0.1)  # the pace of a camera at ten frames a second
            self._end_stream()
        elif path.startswith("/garbled"):
            self._reply("200 OK", "Content-Type: multipart/x-mixed-replace; boundary=frame")
            jpeg = self.server.jpeg
            while not self.server.closing.wait(0.02):
                self.wfile.write(b"--frame\r\nContent-Type: image/jpeg\r\nContent-Length: %d\r\n\r\n" % len(jpeg))
                self.wfile.write(jpeg + b"\r\n")
                jpeg = bytes(len(jpeg))
        elif path.startswith("/slow.ts"):
            self._reply("200 OK")
            for start in range(0, len(self.server.transport_stream), 1880):
                self.wfile.write(self.server.transport_stream[start : start + 1880])
                time.sleep(0.02)
        elif path.startswith("/clip.mp4"):
            self._reply("200 OK", body=self.server.mp4)
        elif path.startswith("/index"):
            self._reply("200 OK", "Content-Type: text/html", body=b"<html>Welcome</html>")
        else:
            self._reply("404 Not Found", body=b"")

    def _play(self):
        """One unit of H.264 in each RTP packet, at ten frames a second by their stamps."""
        self._reply("200 OK", "Session: 1")
        stamp = 0
        for number, unit in enumerate(re.split(b"\0?\0\0\1", self.server.h264)[1:]):
            is_picture = unit[0] & 31 in (1, 5)
            packet = struct.pack(">BBHII", 0x80, 96 | is_picture << 7, number, stamp, 1) + unit
            if self.udp_port:
                with socket.socket(type=socket.SOCK_DGRAM) as udp:
                    udp.sendto(packet, ("127.0.0.1", self.udp_port))
            else:
                self.wfile.write(struct.pack(">cBH", b"$", 0, len(packet)) + packet)
            stamp += 9000 * is_picture
        self._end_stream()

    def _end_stream(self):
        if self.server.stalls:
            self.server.closing.wait()
