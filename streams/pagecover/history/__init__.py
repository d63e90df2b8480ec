"""Whether a changelog still holds every row that was written to it.

Kafka cannot say: a topic that was deleted and created again looks like a young one. So the object
store keeps a checkpoint for each partition, which names a marker record in the changelog.
"""
