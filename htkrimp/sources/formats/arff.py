"""Reads Weka's ARFF, dense or sparse. Each line is written again as one that the scanner reads."""

import re

from ...core.scanner import JOINT
from ...model.errors import advice
from ..base import Source, Text
from ..choosing import Chosen, are_numbers
from ..detect.sample import Sample
from ..io.blocks import BAD_ROW, Rewrite
from ..options import Options

_QUOTED = r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+\""""
_TRUE, _FALSE = {"t", "true", "y", "yes", "1"}, {"f", "false", "n", "no", "0"}


def _unquoted(value: str) -> str:
    value = value.strip()
    return re.sub(r"\\(.)", r"\1", value[1:-1]) if re.fullmatch(_QUOTED, value) else value


def _values(text: str) -> list[str]:
    """Splits a row. Weka parts its values by commas or by tabs."""
    mark = "," if "," in text else "\t"
    if "'" not in text and '"' not in text:
        return text.split(mark)
    return re.findall(rf"(?:{_QUOTED}|[^{mark}])++", text)


class _Attribute(dict[str, str]):
    """An attribute maps a value as it is written to its item, which is empty if it has none."""

    def __init__(self, name: str, kind: str) -> None:
        self.name = name
        self.nominal = list(map(_unquoted, _values(kind[1:-1]))) if kind[:1] == "{" else []
        self.numeric = kind.lower() in ("numeric", "real", "integer")
        self.binary = bool(self.nominal) and {*map(str.lower, self.nominal)} <= _TRUE | _FALSE
        self.flag = self.binary and len(self.nominal) == 1

    @property
    def omitted(self) -> str:
        """Returns the item of a sparse row that omits the attribute, and means its first value."""
        if self.nominal:
            only_true = self.flag and len(self.nominal) == 1  # Its writers mean "absent".
            return "" if only_true else self[self.nominal[0]]
        return self["0"] if self.numeric else ""

    def __missing__(self, written: str) -> str:
        value = _unquoted(written)
        unlisted = self.nominal and value not in self.nominal
        if written.strip() == "?":
            item = ""
        elif unlisted or (self.numeric and not are_numbers([value])):
            raise ValueError(f"{value[:60]!r} is not a value of the attribute {self.name!r}")
        elif self.flag:
            present = float(value) > 0 if self.numeric else value.lower() in _TRUE
            item = self.name if present else ""
        else:
            item = f"{self.name}={value}"
        if len(self) < len(self.nominal) + 100:  # Numbers and strings would fill the cache.
            self[written] = item
        return item


def _read_header(sample: Sample) -> list[_Attribute]:
    attributes: list[_Attribute] = []
    while lines := sample.raw_lines:
        for index, line in enumerate(lines):
            text = line.decode(errors="replace").strip()
            if text.lower().startswith("@data"):
                sample.skip(index + 1)
                return attributes
            if found := re.match(rf"(?i)@attribute\s+({_QUOTED}|[^\s{{]+)\s*({{.*}}|\w+)", text):
                attributes.append(_Attribute(_unquoted(found[1]), found[2]))
            elif text and not text.lower().startswith(("%", "@relation")):
                raise sample.error("an ARFF header has @relation and @attribute lines", index)
        sample.skip(len(lines))
    raise sample.error("the ARFF file is cut short: it has no @data line")


def _rewriter(attributes: list[_Attribute], places: list[int], skip_bad_rows: bool) -> Rewrite:
    width, used = len(attributes), {place: attributes[place] for place in places}
    omitted = {place: each.omitted for place, each in used.items() if each.omitted}

    def items_of(line: str) -> list[str]:
        if line[0] + line[-1] != "{}":
            if len(values := _values(line)) != width:
                raise ValueError(f"the row has {len(values)} of {width} values")
            return [each[values[place]] for place, each in used.items()]
        items = omitted.copy()
        for pair in _values(line[1:-1].replace("\t", " ")) if line[1:-1].strip() else ():
            if not (found := re.fullmatch(r"\s*(\d+)\s+(.+)", pair)) or int(found[1]) >= width:
                raise ValueError(f"{pair[:60]!r} is not an attribute's index and its value")
            if (place := int(found[1])) in used:
                items[place] = used[place][found[2]]
        return list(items.values())

    def rewrite(block: bytes) -> tuple[bytes, int, str]:
        rows, cause = [], ""
        for raw in block.splitlines():
            try:
                line = raw.decode().strip()
                if "%" in line:  # It opens a comment, except in quotes.
                    line = re.sub(rf"({_QUOTED})|(?:^|\s)%.*", r"\1", line).strip()
                rows.append(line and JOINT.join([*items_of(line), "", ""]))
            except UnicodeDecodeError:
                rows.append(raw.decode(errors="surrogateescape"))  # The scanner refuses it.
            except ValueError as error:
                if not skip_bad_rows:
                    cause = str(error)
                    break
                rows.append(BAD_ROW)
        return "\n".join([*rows, ""]).encode(errors="surrogateescape"), len(rows), cause

    return rewrite


def read_arff(sample: Sample, options: Options, source: Source) -> Text:
    options.refuse(("transaction", "time", "where"), "ARFF, in which each row is a transaction")
    attributes, name = _read_header(sample), sample.input.name
    chosen = Chosen.find(options, [each.name for each in attributes], len(attributes), name)
    places = chosen.item or chosen.others(len(attributes))
    used = [attributes[place] for place in places]
    if options.format or all(each.binary for each in used):
        for each in used:
            each.flag = options.format != "attributes" and (each.binary or each.numeric)
    if not options.format and (numeric := [each.name for each in used if each.numeric]):
        raise sample.error(
            f"the attribute {numeric[0]!r} holds numbers: give {advice(format='onehot')} if they"
            f" are counts, {advice(format='attributes')} for items such as {numeric[0] + '=3'!r},"
            f" or {advice(skip_columns=[*options.skip_columns, *numeric][:30])}"
        )
    source.tell("read as ARFF")
    rewrite = _rewriter(attributes, places, options.skip_bad_rows)
    return sample.joined(Options(skip_bad_rows=options.skip_bad_rows), rewrite)
