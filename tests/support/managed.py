"""A broker that restricts topics and takes OAUTHBEARER logins, and functions that give tokens."""

import base64
import json
import os
import shutil
import subprocess
import time
from pathlib import Path

from infra.stack import Kafka, conda_program
from infra.stack.programs import kafka_jars

TOKEN_SECONDS = 4
_OAUTH = "org.apache.kafka.common.security.oauthbearer.OAuthBearerLoginModule"
_LISTENER = "listener.name.sasl_plaintext"


class ManagedKafka(Kafka):
    def __init__(self, directory):
        properties = {
            "create.topic.policy.class.name": "TopicPolicy",
            "alter.config.policy.class.name": "TopicPolicy",
            f"{_LISTENER}.sasl.enabled.mechanisms": "OAUTHBEARER",
            f"{_LISTENER}.oauthbearer.sasl.jaas.config": (
                f'{_OAUTH} required unsecuredLoginStringClaim_sub="broker";'
            ),
            # With any limit here, a session also ends when its token expires.
            "connections.max.reauth.ms": 3_600_000,
        }
        super().__init__(directory, properties=properties, listeners=["SASL_PLAINTEXT"])

    def command(self):
        javac = shutil.which("javac") or conda_program("openjdk=21", "javac")
        source, classes = Path(__file__).with_name("TopicPolicy.java"), self.directory / "plugins"
        options = ["--release", "17", "-proc:none", "-cp", kafka_jars() / "*", "-d", classes]
        subprocess.run([javac, *options, source], check=True)
        return super().command()

    def login(self, function):
        sasl = {"mechanism": "OAUTHBEARER", "tokenFunction": f"{__name__}:{function}"}
        return {
            "brokers": [self.address("SASL_PLAINTEXT")],
            "tls": {"enabled": False},
            "sasl": sasl,
        }


def token(seconds=TOKEN_SECONDS):
    """An unsecured JWT. There is none while the file that `NO_TOKEN_FILE` names exists."""
    if Path(os.environ.get("NO_TOKEN_FILE", "")).is_file():
        raise RuntimeError("the issuer is down")
    parts = {"alg": "none"}, {"sub": "crawler", "exp": time.time() + seconds}
    encoded = (base64.urlsafe_b64encode(json.dumps(part).encode()).decode() for part in parts)
    return "".join(f"{part.rstrip('=')}." for part in encoded)


async def async_token():
    return token(3600)


def expired_token():
    return token(-60)


def token_and_expiry():
    return token(), 0


def failing():
    raise RuntimeError("no credentials")
