"""Makes gdb print the shape and values of Weft's tensors and views: `source weft_gdb.py`."""

import math
import re
import struct

import gdb
import gdb.printing


def entries(array, count):
    """The values in a std::array of indices."""
    first = array.address.cast(gdb.lookup_type("long").pointer()) if count else None
    return [int(first[axis]) for axis in range(count)]


def row_major_strides(extents):
    return [math.prod(extents[axis + 1:]) for axis in range(len(extents))]


def readable(element):
    """A number for what gdb would show as a character or as raw bits."""
    kind = element.type.strip_typedefs().unqualified()
    if kind.code == gdb.TYPE_CODE_INT and kind.sizeof == 1:
        return int(element)
    if kind.name == "weft::detail::Half<weft::detail::Binary16>":
        return struct.unpack("<e", struct.pack("<H", int(element["bits_"])))[0]
    if kind.name == "weft::detail::Half<weft::detail::Brain16>":
        return struct.unpack("<f", struct.pack("<I", int(element["bits_"]) << 16))[0]
    return element


class ArrayPrinter:
    """Yields elements one by one, so that `set print elements` bounds the work."""

    def __init__(self, name, first, extents, strides, place=None):
        self.name, self.first, self.extents, self.strides = name, first, extents, strides
        self.on_device = str(place).endswith("device")

    def to_string(self):
        return f"weft::{self.name}<{self.first.type.target()}> of shape {tuple(self.extents)}" + " on the GPU" * self.on_device

    def children(self):
        if int(self.first) == 0 or self.on_device:
            return
        spans = row_major_strides(self.extents)
        for position in range(math.prod(self.extents)):
            index = [position // span % extent for span, extent in zip(spans, self.extents)]
            offset = sum(i * stride for i, stride in zip(index, self.strides))
            yield str(index), readable(self.first[offset])


def pointer_to_elements(value, address):
    return address.cast(value.type.strip_typedefs().template_argument(0).pointer())


def extents_of(value):
    return entries(value["shape_"]["extents_"], int(value.type.strip_typedefs().template_argument(1)))


def tensor_printer(value):
    # A shared_ptr begins with its pointer in libstdc++ and in libc++.
    storage = value["storage_"].address.cast(gdb.lookup_type("void").pointer().pointer()).dereference()
    extents = extents_of(value)
    return ArrayPrinter("Tensor", pointer_to_elements(value, storage), extents, row_major_strides(extents),
                        value["place_"])


def view_printer(value):
    source = value["access_"]["source"]
    extents = extents_of(value)
    first = pointer_to_elements(value, source["base"]) + source["offset"]
    return ArrayPrinter("View", first, extents, entries(value["access_"]["strides"], len(extents)), source["place"])


def inline_tensor_printer(value):
    # gdb cannot read a parameter pack. In the type's name, clang gives each number a suffix.
    extents = [int(digits) for digits in re.findall(r", (\d+)", value.type.strip_typedefs().name)]
    first = pointer_to_elements(value, value["values_"].address)
    return ArrayPrinter("InlineTensor", first, extents, row_major_strides(extents))


printers = gdb.printing.RegexpCollectionPrettyPrinter("weft")
printers.add_printer("Tensor", "^weft::BasicTensor<.*>$", tensor_printer)
printers.add_printer("View", "^weft::BasicView<.*>$", view_printer)
printers.add_printer("InlineTensor", "^weft::InlineTensor<.*>$", inline_tensor_printer)
gdb.printing.register_pretty_printer(None, printers, replace=True)
