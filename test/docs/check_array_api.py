"""Fails unless docs/from_numpy.md spells each function of the array API standard, with names that Weft declares.

usage: check_array_api.py SOURCE_DIR
"""

import re
import sys
from pathlib import Path

# Version 2025.12, by namespace.
STANDARD = {
    "": """
        arange asarray empty empty_like eye from_dlpack full full_like linspace meshgrid ones ones_like tril triu
        zeros zeros_like
        astype can_cast finfo iinfo isdtype result_type
        abs acos acosh add asin asinh atan atan2 atanh bitwise_and bitwise_invert bitwise_left_shift bitwise_or
        bitwise_right_shift bitwise_xor ceil clip conj copysign cos cosh divide equal exp expm1 floor floor_divide
        greater greater_equal hypot imag isfinite isinf isnan less less_equal log log10 log1p log2 logaddexp
        logical_and logical_not logical_or logical_xor maximum minimum multiply negative nextafter not_equal positive
        pow real reciprocal remainder round sign signbit sin sinh sqrt square subtract tan tanh trunc
        take take_along_axis
        matmul matrix_transpose tensordot vecdot
        broadcast_arrays broadcast_shapes broadcast_to concat expand_dims flip moveaxis permute_dims repeat reshape
        roll squeeze stack tile unstack
        argmax argmin count_nonzero nonzero searchsorted where
        isin unique_all unique_counts unique_inverse unique_values
        argsort sort
        cumulative_prod cumulative_sum max mean min prod std sum var
        all any diff""",
    "linalg.": """
        cholesky cross det diagonal eig eigh eigvals eigvalsh inv matmul matrix_norm matrix_power matrix_rank
        matrix_transpose outer pinv qr slogdet solve svd svdvals tensordot trace vecdot vector_norm""",
    "fft.": "fft fftfreq fftn fftshift hfft ifft ifftn ifftshift ihfft irfft irfftn rfft rfftfreq rfftn",
}


def public_names(headers):
    """What starts a declaration outside `detail`. The headers' format puts those at the left margin."""
    declaration = re.compile(r"WEFT_\w+\((\w+)|(?:enum class|class|struct|concept|using) (\w+)|[\w[].*? (\w+)\(")
    names = set()
    for header in headers:
        namespaces = []
        for line in header.read_text(encoding="utf-8").splitlines():
            if re.fullmatch(r"(inline )?namespace .*\{", line):
                namespaces.append(line)
            elif line.startswith("}  // namespace"):
                namespaces.pop()
            elif not any("detail" in space for space in namespaces) and (found := declaration.match(line)):
                names.add(found[found.lastindex])
    return names


def rows(text):
    """The cells of each row with code in it."""
    return [re.split(r"(?<!\\)\|", line)[1:-1] for line in text.splitlines() if line.startswith("| `")]


def code(cell):
    return re.findall(r"`([^`]+)`", cell)


def called(cell):
    """The functions and types that its code uses, apart from members, `std` and arrays such as `a(i, j)`."""
    names = re.findall(r"(?<![\w.:])([A-Za-z_]\w+)(?:[<({]|::)", " ".join(code(cell)))
    return set(names) - {"decltype", "std"}


root = Path(sys.argv[1])
page = (root / "docs/from_numpy.md").read_text(encoding="utf-8")
idioms, *sections = re.split(r"^## ", page, flags=re.MULTILINE)
(standard,) = (section for section in sections if section.startswith("The array API standard"))

faults = []
spelled = []
used = set().union(*(called(weft) for _, weft in rows(idioms)))
for theirs, weft, notes in rows(standard):
    names = code(theirs)
    spelled += names
    used |= called(weft) | called(notes)
    if weft.strip() == "the same names":
        used |= {name.rpartition(".")[2] for name in names}
    elif len(code(weft)) != len(names):
        faults.append(f"{', '.join(names)}: not one spelling for each name")

wanted = {prefix + name for prefix, names in STANDARD.items() for name in names.split()}
declared = public_names((root / "include/weft").rglob("*.hpp"))
faults += [f"{name} has no spelling" for name in sorted(wanted - set(spelled))]
faults += [f"{name} is not in the standard" for name in sorted(set(spelled) - wanted)]
faults += [f"{name} is not a public name of Weft" for name in sorted(used - declared)]
if faults:
    sys.exit("\n".join(f"docs/from_numpy.md: {fault}" for fault in faults))
print(f"{len(wanted)} functions are spelled with {len(used)} of Weft's names")
