"""A throwaway certificate authority, with a certificate for a broker on loopback and one for a client."""

import subprocess
from pathlib import Path


class Certificates:
    def __init__(self, folder):
        self._folder = Path(folder)
        self._folder.mkdir(parents=True, exist_ok=True)
        self.ca, ca_key = self._issue("ca", "-addext", "keyUsage=critical,keyCertSign")
        signed = ("-CA", self.ca, "-CAkey", ca_key, "-addext", "basicConstraints=CA:FALSE")
        self.server, self.server_key = self._issue("server", *signed, "-addext", "subjectAltName=IP:127.0.0.1")
        self.client, self.client_key = self._issue("client", *signed)

    def _issue(self, name, *options):
        certificate, key = self._folder / f"{name}.crt", self._folder / f"{name}.key"
        command = ["openssl", "req", "-x509", "-newkey", "ec", "-pkeyopt", "ec_paramgen_curve:P-256", "-nodes"]
        command += ["-days", "2", "-subj", f"/CN={name}", "-out", certificate, "-keyout", key, *options]
        subprocess.run(command, check=True, capture_output=True)
        return certificate, key
