"""What to tell someone when the address guard has refused what may be a server of their own."""

from prometheus_client import REGISTRY

from pagecover.fetch.errors import FetchError

ALLOW_LOOPBACK = "PAGECOVER_FETCH__ALLOWNETWORKS=127.0.0.0/8"
HOW_TO_ALLOW = f"add its network to fetch.allowNetworks; for this machine, set {ALLOW_LOOPBACK}"


def explained(error: FetchError) -> str:
    if error.reason == "forbidden":
        return f"the address is not public. To allow it, {HOW_TO_ALLOW}"
    return str(error)


def refused_pictures() -> str | None:
    """A note on those of this process, if any. Their documents say only `none`."""
    count = REGISTRY.get_sample_value("pagecover_fetches_total", {"result": "forbidden"})
    if not count:
        return None
    return (
        f"Pictures not fetched, as their address is not public: {count:,.0f}. "
        f"If the server is yours, {HOW_TO_ALLOW}"
    )
