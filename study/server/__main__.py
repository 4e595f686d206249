"""An exported model's own server, for a machine that has only the model's folder."""

import argparse
import signal

from study.core.errors import UserError
from study.members.neural import heap
from study.server.options import Options, add_options
from study.server.running import run_server
from study.server.sources import FolderSource
from study.serving.saved import checked_folder

if __name__ == "__main__":
    parser = argparse.ArgumentParser("python -m study.server", description="Serve an exported model.")
    parser.add_argument("model", metavar="FOLDER")
    add_options(parser)
    options = vars(parser.parse_args())
    heap.reuse_freed_memory()
    signal.signal(signal.SIGTERM, signal.default_int_handler)
    try:
        run_server(FolderSource(checked_folder(options.pop("model"))), Options(**options))
    except UserError as error:
        parser.exit(2, f"{error}\n")
