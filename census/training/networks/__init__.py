"""The networks. Each takes cells as bytes, shaped (cells, 40, width), and gives log chances."""

from census.training.networks.attention import AttentionReader
from census.training.networks.blstm import BlstmReader
from census.training.networks.layers import LineReader
from census.training.networks.mdlstm import MdlstmReader
from census.training.networks.separable import SeparableReader

READERS: dict[str, type[LineReader]] = {
    "blstm": BlstmReader,
    "attention": AttentionReader,
    "mdlstm": MdlstmReader,
    "separable": SeparableReader,
}
