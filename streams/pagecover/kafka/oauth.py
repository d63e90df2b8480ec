"""OAUTHBEARER tokens, from the function that `kafka.sasl.tokenFunction` names."""

import asyncio
import inspect
import pkgutil

from aiokafka.abc import AbstractTokenProvider
from aiokafka.errors import KafkaConnectionError

from pagecover.errors import ConfigError

TOKEN_SECONDS = 8


class NoToken(KafkaConnectionError):  # type: ignore[misc]
    """A connection error, so that a running client tries again and does not stop."""


class TokenProvider(AbstractTokenProvider):  # type: ignore[misc]
    """Every connection asks anew. Brokers close one whose token has expired, which renews it."""

    def __init__(self, name: str) -> None:
        try:
            self._function = pkgutil.resolve_name(name)
        except Exception as error:  # importing runs the user's code
            raise ConfigError(f"kafka.sasl.tokenFunction: cannot load {name}: {error}") from None
        if not callable(self._function):
            raise ConfigError(f"kafka.sasl.tokenFunction: {name} is not a function")

    async def token(self) -> str:
        try:
            async with asyncio.timeout(TOKEN_SECONDS):
                token = await asyncio.to_thread(self._function)
                if inspect.isawaitable(token):
                    token = await token
        except Exception as error:
            raise NoToken(f"kafka.sasl.tokenFunction failed: {error!r}") from None
        if not (isinstance(token, str) and token.strip()):
            raise NoToken("kafka.sasl.tokenFunction must return the token as text")
        return token.strip()  # a file ends in a line break
