"""XML as a tree of elements, with limits that are checked while it is parsed.

Tags lose their prefixes and namespaces, on which the writers of one format do not agree. Nothing that a file
points to is opened: no schema, no DTD and no entity.
"""

from typing import IO, Any
from xml.etree.ElementTree import Element, TreeBuilder
from xml.parsers import expat

from gcn_runner.data.readers.attributed.listing import DEEPEST, TOO_DEEP, TOO_LONG, Malformed
from gcn_runner.data.readers.opening import LONGEST_TEXT

BLOCK_BYTES = 1 << 18
LONGEST_ENTITY = 100  # characters


def parse_xml(file: IO[bytes], encoding: str | None, root_tag: str) -> Element:
    """The root element. Without an `encoding`, the file's own declaration gives it."""
    root = _Parser(encoding).parse(file)
    if root.tag != root_tag:
        raise Malformed(f"it starts with <{root.tag}>, and not with <{root_tag}>")
    return root


def required(element: Element, name: str) -> str:
    """An XML attribute that the format demands."""
    value = element.get(name, "").strip()
    if not value:
        others = "".join(f' {key}="{text[:40]}"' for key, text in list(element.items())[:3])
        raise Malformed(f"<{element.tag}{others}> has no {name}")
    return value


class _Parser:
    def __init__(self, encoding: str | None) -> None:
        self._builder = TreeBuilder()
        self._depth = 0
        self._text_length = 0  # since the last tag
        self._expat = expat.ParserCreate(encoding)
        self._expat.buffer_text = True
        self._expat.StartElementHandler = self._start
        self._expat.EndElementHandler = self._end
        self._expat.CharacterDataHandler = self._text
        self._expat.EntityDeclHandler = self._entity
        self._expat.SkippedEntityHandler = self._unknown_entity
        self._expat.AttlistDeclHandler = self._attribute_declaration

    def parse(self, file: IO[bytes]) -> Element:
        bytes_read = 0
        try:
            while block := file.read(BLOCK_BYTES):
                self._expat.Parse(block, False)
                bytes_read += len(block)
                # Expat holds back a tag or a comment until it has seen its end, and may wait for as much again.
                held_back = bytes_read - self._expat.CurrentByteIndex
                if held_back > 2 * LONGEST_TEXT:
                    raise self._malformed(f"a tag or a comment does not end, or {TOO_LONG}")
            self._expat.Parse(b"", True)
        except expat.ExpatError as error:
            raise Malformed(str(error)) from error
        return self._builder.close()

    def _start(self, tag: str, attributes: dict[str, str]) -> None:
        self._depth += 1
        self._text_length = 0
        if self._depth > DEEPEST:
            raise self._malformed(TOO_DEEP)
        self._builder.start(_without_prefix(tag), attributes)

    def _end(self, tag: str) -> None:
        self._depth -= 1
        self._text_length = 0
        self._builder.end(_without_prefix(tag))

    def _text(self, text: str) -> None:
        """Text past the limit, such as an embedded picture, is dropped. What is kept shows that it was too long."""
        if self._text_length <= LONGEST_TEXT:
            self._builder.data(text)
            self._text_length += len(text)

    def _entity(self, name: str, _is_parameter: bool, text: str | None, *_address: Any) -> None:
        """Entities that hold entities grow exponentially, and those without a text stand for another file."""
        if text is None or len(text) > LONGEST_ENTITY or "&" in text or "<" in text:
            raise self._malformed(f"the entity {name} is not plain text of at most {LONGEST_ENTITY} characters")

    def _unknown_entity(self, name: str, _is_parameter: bool) -> None:
        raise self._malformed(f"the entity {name} is not defined in the file itself")

    def _attribute_declaration(self, tag: str, name: str, _type: str, default: str | None, _required: int) -> None:
        """A default would be copied into every element."""
        if default is not None:
            raise self._malformed(f"its DOCTYPE gives <{tag}> a default for {name}, which is not supported")

    def _malformed(self, problem: str) -> Malformed:
        return Malformed(f"{problem}: line {self._expat.CurrentLineNumber}")


def _without_prefix(tag: str) -> str:
    return tag.rpartition(":")[2]
