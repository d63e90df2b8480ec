"""Takes the secrets of URLs out of text. Every error and log line passes through here."""

import re

# The second form is a password with a bare / ? or #. Digits alone would be a port.
_USERINFO = re.compile(r"(?<=://)(?:[^\s/?#]*@|[^\s/?#@:\[]*:(?!\d*[/?#])[^\s@]{0,512}@)")
# No name tells a token from other parameters, so the whole query goes. So do a fragment and a
# path parameter such as ;jsessionid. Punctuation that ends the word belongs to the sentence.
_PARAMETERS = re.compile(r"""(://[^\s?#;]*+)(?:([?#;])\S*[^\s:,;)'"])?""")
_SECRET_VALUE = re.compile(
    r"([?&;][\w.-]*(?:auth|credential|key|pass|pwd|secret|sig|token)[\w.-]*=)[^\s&]+", re.IGNORECASE
)
HIDDEN = "***"


def without_userinfo(text: str) -> str:
    return _USERINFO.sub("", text)


def redact(text: str) -> str:
    """Each URL keeps its scheme, host and path."""
    if "://" not in text:
        return text
    return _PARAMETERS.sub(lambda m: m[1] + (m[2] + HIDDEN if m[2] else ""), without_userinfo(text))


def redact_setting(text: str) -> str:
    """It hides less, since a setting may be a pattern in which `?` starts no query."""
    return _SECRET_VALUE.sub(rf"\1{HIDDEN}", _USERINFO.sub(f"{HIDDEN}@", text))
