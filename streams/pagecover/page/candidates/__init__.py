"""A page's pictures: found in markup and declarations, grouped, weighed and ranked."""
