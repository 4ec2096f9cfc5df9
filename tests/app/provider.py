"""An OpenID Connect provider on this computer. Its login page has a link for each of two accounts."""

import json
import secrets
import time
from collections.abc import Iterator
from contextlib import contextmanager
from http.server import BaseHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread
from urllib.parse import parse_qsl, urlencode, urlsplit

from joserfc import jwt
from joserfc.jwk import RSAKey

ACCOUNTS = ("first", "second")


@contextmanager
def identity_provider() -> Iterator[str]:
    """Gives the address of its metadata."""
    key, granted = RSAKey.generate_key(2048, {"kid": "only"}), {}

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self) -> None:
            address = urlsplit(self.path)
            if address.path == "/authorize":
                asked = dict(parse_qsl(address.query))
                self.answer(" ".join(self.link(account, asked) for account in ACCOUNTS), "text/html")
            elif address.path == "/keys":
                self.answer(json.dumps({"keys": [key.as_dict(private=False)]}))
            else:
                places = {"authorization_endpoint": "authorize", "token_endpoint": "token", "jwks_uri": "keys"}
                self.answer(json.dumps({"issuer": issuer} | {name: f"{issuer}/{to}" for name, to in places.items()}))

        def do_POST(self) -> None:
            code = dict(parse_qsl(self.rfile.read(int(self.headers["content-length"])).decode()))["code"]
            claims = granted.pop(code) | {"iss": issuer, "iat": int(time.time()), "exp": int(time.time()) + 600}
            token = jwt.encode({"alg": "RS256", "kid": "only"}, claims, key)
            self.answer(json.dumps({"access_token": "unused", "token_type": "Bearer", "id_token": token}))

        def link(self, account: str, asked: dict[str, str]) -> str:
            code = secrets.token_hex()
            # Both have one name, as two people may.
            granted[code] = {"sub": account, "name": "A visitor", "aud": asked["client_id"], "nonce": asked["nonce"]}
            back = urlencode({"code": code, "state": asked["state"]})
            return f'<a href="{asked["redirect_uri"]}?{back}">{account}</a>'

        def answer(self, content: str, kind: str = "application/json") -> None:
            self.send_response(200)
            self.send_header("content-type", kind)
            self.end_headers()
            self.wfile.write(content.encode())

        def log_message(self, *_: object) -> None:
            pass

    with ThreadingHTTPServer(("127.0.0.1", 0), Handler) as server:
        issuer = f"http://127.0.0.1:{server.server_port}"
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"{issuer}/.well-known/openid-configuration"
        finally:
            server.shutdown()
