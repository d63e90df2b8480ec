"""Options for each RocksDB that we open ourselves. Faust opens the worker's table."""

import rocksdict

_MIB = 2**20


def rocksdb_options(cache_mib: int, write_buffer_mib: int, open_files: int) -> rocksdict.Options:
    """For raw bytes that are mostly looked up by key, within bounded memory."""
    blocks = rocksdict.BlockBasedOptions()
    blocks.set_bloom_filter(10, False)
    blocks.set_block_cache(rocksdict.Cache(cache_mib * _MIB))
    options = rocksdict.Options(raw_mode=True)
    options.set_block_based_table_factory(blocks)
    options.set_write_buffer_size(write_buffer_mib * _MIB)
    options.set_max_open_files(open_files)
    options.set_keep_log_file_num(2)
    return options
