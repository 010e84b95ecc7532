"""Postal addresses: houses, streets and America's states."""

import re

from vocant.text.english.dates import in_pairs
from vocant.text.english.vocabulary import bare, full_stop, is_name, table, words
from vocant.text.rules import Match, Place, rule

STREETS = table("""
    St Street, Ave|Av Avenue, Blvd Boulevard, Rd Road, Dr Drive, Ln Lane, Ct Court, Pl Place,
    Sq Square, Hwy|hwy Highway, Pkwy Parkway, Expy Expressway, Fwy Freeway, Ter Terrace, Cir Circle
""")
STREET_WORDS = {*STREETS, *STREETS.values(), "Way", "st", "ave"}
COMPASS = table("""
    N North, S South, E East, W West, NE Northeast, NW Northwest, SE Southeast, SW Southwest
""")
STATES = table("""
    AL Alabama, AK Alaska, AZ Arizona, AR Arkansas, CA California, CO Colorado, CT Connecticut,
    DE Delaware, FL Florida, GA Georgia, HI Hawaii, ID Idaho, IL Illinois, IN Indiana, IA Iowa,
    KS Kansas, KY Kentucky, LA Louisiana, ME Maine, MD Maryland, MA Massachusetts, MI Michigan,
    MN Minnesota, MS Mississippi, MO Missouri, MT Montana, NE Nebraska, NV Nevada,
    NH New Hampshire, NJ New Jersey, NM New Mexico, NY New York, NC North Carolina,
    ND North Dakota, OH Ohio, OK Oklahoma, OR Oregon, PA Pennsylvania, RI Rhode Island,
    SC South Carolina, SD South Dakota, TN Tennessee, TX Texas, UT Utah, VT Vermont, VA Virginia,
    WA Washington, WV West Virginia, WI Wisconsin, WY Wyoming
""")
STATE_WORDS = {*STATES, *(name.split()[-1] for name in STATES.values())}
STATES_ONLY_WITH_ZIP = words("AL AR CO CT DE HI ID IN LA MA MD ME MS OH OK OR PA VA")
# As newspapers write them.
SHORT_STATES = {
    short: STATES[code]
    for short, code in table("""
        Ala AL, Ariz AZ, Ark AR, Calif CA, Colo CO, Conn CT, Fla FL, Ga GA, Ill IL, Ind IN, Kan KS,
        Ky KY, La LA, Md MD, Mass MA, Mich MI, Minn MN, Miss MS, Mo MO, Mont MT, Neb NE, Nev NV,
        Okla OK, Ore OR, Pa PA, Tenn TN, Tex TX, Vt VT, Va VA, Wash WA, Wis WI, Wyo WY
    """).items()
}
ALSO_NAMES = words("Miss Mo Pa Tex")
ZIP = r"\d{5}(?:-\d{4})?(?!\d)"


@rule(r"(?<![\w.,-])[1-9]\d{2,3}(?=[A-D]?(?!\S))")
def house_number(match: Match, at: Place) -> str | None:
    return in_pairs(match[0]) if _street_follows(at) else None


@rule(r"(?<![\w.'])([NS][EW]?|[EW])\.?(?!\S)")
def compass_point(match: Match, at: Place) -> str | None:
    return COMPASS[match[1]] if at.before.isdecimal() and _street_follows(at) else None


def _street_follows(at: Place) -> bool:
    for count in range(1, 5):
        word = at.ahead(count)
        if count > 1 and bare(word) in STREET_WORDS:
            return True
        if not re.fullmatch(r"[A-Z][a-z]*|[NSEW]\.|[NS][EW]|\d+(?:st|nd|rd|th)", word):
            break
    return False


@rule(rf"([A-Z]{{2}})(?![\w'])|({'|'.join(SHORT_STATES)})\.(?!\.)")
def state(match: Match, at: Place) -> str | None:
    code, short = match.groups()
    if code and code not in STATES:
        return None
    after_party = at.head in ("D-", "R-")
    after_town = not at.head and is_name(at.before) and at.before.endswith(",")
    if short:
        sure = after_party or (after_town and (short not in ALSO_NAMES or at.tail == ","))
        return SHORT_STATES[short] + full_stop(at) if sure else None
    if after_party or (after_town and not at.before.isupper() and code not in STATES_ONLY_WITH_ZIP):
        return STATES[code]
    if at.head or not is_name(at.before) or at.tail not in ("", ","):
        return None
    return STATES[code] if re.match(ZIP, at.ahead(1)) else None
