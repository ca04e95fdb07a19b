"""Seeded drafts and key sequences, with a tally of the commands in them."""

import random
from collections import Counter

from piton.keybindings.vim.text import snap

ESC, ENTER, BLOCK = "\x1b", "\r", "\x16"
WORDS = (
    *(
        "foo",
        "bar",
        "foo",
        "a",
        "Baz",
        "x_1",
        "naïve",
        "Éa",
        "日本語",
        "e\u0301t",
        "🙂",
        "a.b",
        "--",
        "it,",
        "end.",
        "Why?",
    ),
    *("7", "-3", "99", "0x1f", "007", "(a b)", "f(x, (y))", "[1]", "{ k }", '"q r"', "'s t'", "`c`", "<b>t u</b>"),
)
SHAPES = ("{}", "{}", "{}", "{}", "{}", "  {}", "\t{}", "{} ", "", "", "{{\n  {}\n}}", "<p>{}\n<i>x</i></p>", "({}\nz)")
MOTIONS = (*"hjklwWbBeE0^$|G{}()%fFtT;,/?nN*#`'+-_ ", "ge", "gE", "g_", "gg")
OPERATORS = ("d", "c", "y", ">", "<", "g~", "gu", "gU")
OBJECTS = tuple(side + name for side in "ia" for name in "wWsp\"'`()b[{B<t")
SIMPLE = (*"xXr~JpPDY.um", "gJ", "\x12", "\x01", "\x18")
INSERTS = (*"iaIAoOsSRC", "gi")
IN_INSERT = ("\x17", "\x15", "\x0f", "\x12", "\x08", "\x7f", ENTER)
ON_SELECTION = (*"dycxs<>~uUJrpPDYCX", "gJ")
REGISTERS = "aaAb01-_2"
PATTERNS = ("foo", "a", "ba.", r"\<a", r"o\+", r"\d", "[xy]", "^f", "r$", "本", r"a\|t", r"\v(o|a)r", r"\cBAZ", r"\s\+")
REPLACEMENTS = ("X", "", "<&>", r"\U&", "é", r"1\r2")
NAMED = (
    *(f"motion {name}" for name in MOTIONS),
    *(f"operator {name}" for name in OPERATORS),
    *(f"object {name}" for name in OBJECTS),
    *(f"command {name}" for name in (*SIMPLE, *INSERTS)),
    *(f"insert {name}" for name in IN_INSERT),
    *(f"visual {name}" for name in ("v", "V", BLOCK, "o", "gv", "I", "A", *ON_SELECTION)),
    *(f"register {name}" for name in REGISTERS),
    *("count", "counted .", "macro", ":s"),
)


class Generator:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.tally = Counter()

    def pick(self, group, names):
        name = self.random.choice(names)
        self.tally[f"{group} {name}"] += 1
        return name

    def chance(self, share):
        return self.random.random() < share

    def case(self):
        """A draft, a cursor and a few commands. `tally` then counts what they use."""
        draw, self.tally = self.random, Counter()
        lines = (" ".join(draw.choices(WORDS, k=draw.randint(1, 5))) for _ in range(draw.randint(1, 5)))
        text = "\n".join(draw.choice(SHAPES).format(line) for line in lines) or "foo"
        return text, snap(text, draw.randint(0, len(text))), [self.step() for _ in range(draw.randint(1, 4))]

    def step(self):
        kinds = (self.motion, self.operation, self.simple, self.insertion, self.visual, self.macro, self.substitution)
        return self.random.choices(kinds, (4, 7, 6, 3, 5, 0.5, 0.7))[0]()

    def count(self):
        if not self.chance(0.25):
            return ""
        self.tally["count"] += 1
        return self.random.choice("2223")

    def register(self):
        return '"' + self.pick("register", REGISTERS) if self.chance(0.2) else ""

    def motion(self, names=MOTIONS):
        name = self.pick("motion", names)
        keys = name if name in "0%" else self.count() + name
        if name in "fFtT":
            return keys + self.random.choice("aoo (本.")
        if name in "/?":
            return keys + self.random.choice(PATTERNS) + ENTER
        return keys + "a" * (name in "`'")

    def text_object(self):
        return (self.count() if self.chance(0.5) else "") + self.pick("object", OBJECTS)

    def typing(self, plain=False):
        keys = ""
        for _ in range(self.random.randint(1, 3)):
            key = self.pick("insert", IN_INSERT) if not plain and self.chance(0.3) else ""
            if key == "\x0f":
                key += self.random.choice(("0", "$", "b", "w", "x", "dw", "D", "j", "k"))
            keys += key + '"' * (key == "\x12") or self.random.choice(("z", "Ω", "字", "z z", "Zé"))
        return keys + ESC

    def operation(self):
        name = self.pick("operator", (*OPERATORS, "d", "d", "c"))
        target = self.random.choices((self.motion, self.text_object, lambda: name[-1]), (5, 5, 1))[0]()
        # If the motion fails, what was meant as text is read as commands; these letters are none.
        return self.register() + name + target + ("Ω字" + ESC if name == "c" else "")

    def simple(self):
        name, count = self.pick("command", (*SIMPLE, ".", ".", "u", "p")), self.count()
        self.tally["counted ."] += name == "." and bool(count)
        argument = self.random.choice(("z", "字", ENTER)) if name == "r" else "a" * (name == "m")
        return (self.register() if name in "xXpPDY" else "") + count + name + argument

    def insertion(self):
        name = self.pick("command", INSERTS)
        return (self.count() if name not in "SC" else "") + name + self.typing()

    def visual(self):
        start = self.pick("visual", ("v", "v", "V", BLOCK, BLOCK))
        keys = self.text_object() if start == "v" and self.chance(0.3) else ""
        keys += "".join(self.motion() for _ in range(self.random.randint(0, 2)))
        if start == BLOCK:
            keys += self.motion("jjk")
        if self.chance(0.15):
            keys += self.pick("visual", "o") + self.motion()
        if self.chance(0.1):
            keys += ESC + self.motion("jwb") + self.pick("visual", ("gv",))
        name = self.pick("visual", "IA" if start == BLOCK and self.chance(0.3) else ON_SELECTION)
        keys += name + ("Ω字" + ESC if name in "csCIA" else "z" * (name == "r"))
        return "yiw" * (name in "pP") + start + keys

    def macro(self):
        self.tally["macro"] += 1
        body = "".join(self.random.choice((self.motion, self.operation, self.insertion))() for _ in range(2))
        return f"qq{body}q{self.count()}@q" + "@@" * self.chance(0.3)

    def substitution(self):
        self.tally[":s"] += 1
        draw = self.random.choice
        lines, flags = draw(("", "%", "%", "1,$", ".,$")), draw(("", "g", "gi"))
        return f":{lines}s/{draw(PATTERNS)}/{draw(REPLACEMENTS)}/{flags}{ENTER}"
