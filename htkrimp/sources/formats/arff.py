"""Weka's ARFF, dense or sparse. Each line is written again as one that the scanner reads."""

import re
from functools import partial

from ...core.scanner import JOINT
from ...model.errors import OptionError, advice
from ..base import Source, Text
from ..choosing import Chosen, are_numbers
from ..detect.sample import Sample
from ..options import Options, as_typed
from .joined import BAD_ROW, joined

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


def _uncommented(line: str) -> str:
    if "%" in line:
        line = re.sub(rf"({_QUOTED})|(?:^|\s)%.*", r"\1", line)
    return line.strip()


class _Attribute(dict[str, str]):
    """Maps a value as it is written to its item, which is empty if it has none."""

    def __init__(self, name: str, kind: str) -> None:
        self.name = name
        self.nominal = list(map(_unquoted, _values(kind[1:-1]))) if kind[:1] == "{" else []
        self.numeric = kind.lower() in ("numeric", "real", "integer")
        self.binary = bool(self.nominal) and {*map(str.lower, self.nominal)} <= _TRUE | _FALSE
        self.flag = self.binary and len(self.nominal) == 1

    @property
    def omitted(self) -> str:
        """The item of a sparse row that leaves the attribute out, which means its first value."""
        if self.nominal:
            only_true = self.flag and len(self.nominal) == 1  # whose writers mean "absent"
            return "" if only_true else self[self.nominal[0]]
        return self["0"] if self.numeric else ""

    def __missing__(self, written: str) -> str:
        value = _unquoted(written)
        if written.strip() == "?":
            item = ""
        elif (
            value not in self.nominal if self.nominal else self.numeric and not are_numbers([value])
        ):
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


class _Rows:
    def __init__(self, attributes: list[_Attribute], places: list[int]) -> None:
        self._width = len(attributes)
        self._used = {place: attributes[place] for place in places}
        self._omitted = {place: each.omitted for place, each in self._used.items() if each.omitted}

    def items(self, line: str) -> list[str]:
        if line[0] + line[-1] != "{}":
            if len(values := _values(line)) != self._width:
                raise ValueError(f"the row has {len(values)} of {self._width} values")
            return [each[values[place]] for place, each in self._used.items()]
        items = self._omitted.copy()
        for pair in _values(line[1:-1].replace("\t", " ")) if line[1:-1].strip() else ():
            if (
                not (found := re.fullmatch(r"\s*(\d+)\s+(.+)", pair))
                or int(found[1]) >= self._width
            ):
                raise ValueError(f"{pair[:60]!r} is not an attribute's index and its value")
            if (place := int(found[1])) in self._used:
                items[place] = self._used[place][found[2]]
        return list(items.values())

    def rewrite(self, skip_bad_rows: bool, block: bytes) -> tuple[bytes, int, str]:
        rows, cause = [], ""
        for raw in block.splitlines():
            try:
                line = _uncommented(raw.decode())
                rows.append(line and JOINT.join([*self.items(line), "", ""]))
            except UnicodeDecodeError:
                rows.append(raw.decode(errors="surrogateescape"))  # The scanner refuses it.
            except ValueError as error:
                if not skip_bad_rows:
                    cause = str(error)
                    break
                rows.append(BAD_ROW)
        return "\n".join([*rows, ""]).encode(errors="surrogateescape"), len(rows), cause


def read_arff(sample: Sample, options: Options, source: Source) -> Text:
    for name in ("transaction", "time", "where"):
        if getattr(options, name):
            raise OptionError(name, "does not go with ARFF, in which each row is a transaction")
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
            f" or {advice(skip_columns=as_typed([*options.skip_columns, *numeric][:30]))}"
        )
    source.tell("read as ARFF")
    rewrite = partial(_Rows(attributes, places).rewrite, options.skip_bad_rows)
    return joined(sample, Options(skip_bad_rows=options.skip_bad_rows), rewrite)
