"""Site memory: what several unrelated pages of a host repeat is the site's, and not theirs."""
