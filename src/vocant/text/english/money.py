"""Amounts of money, whose sign is written first and spoken last."""

import re
from typing import NamedTuple

from vocant.text.english.amounts import INTEGER, NUMBER, SHORT_SCALES, spell_number
from vocant.text.english.vocabulary import (
    SCALES,
    bare,
    describes_noun,
    ends_in_number,
    full_stop,
    table,
)
from vocant.text.numbers import cardinal
from vocant.text.rules import Match, Place, rule


class Currency(NamedTuple):
    one: str
    many: str
    cent: str = ""
    cents: str = ""


CURRENCIES = {
    sign: Currency(*(name.replace("_", " ") for name in names.split()))
    for sign, names in table("""
        $ dollar dollars cent cents, £|GBP pound pounds penny pence, €|EUR euro euros cent cents,
        ¥|JPY yen yen, ₩|KRW won won, ₹|INR|Rs rupee rupees paisa paise, ¢ cent cents,
        ₽|RUB ruble rubles kopek kopeks, ₪ shekel shekels, ₺ lira lira, ₴ hryvnia hryvnias,
        ₦ naira naira, ₱ peso pesos, ₫ dong dong, ฿ baht baht, ₿|BTC bitcoin bitcoins,
        US$|USD U_S_dollar U_S_dollars cent cents, CNY|RMB yuan yuan,
        C$|CA$|CAD Canadian_dollar Canadian_dollars cent cents, R$ real reais,
        A$|AU$|AUD Australian_dollar Australian_dollars cent cents, CHF Swiss_franc Swiss_francs,
        NZ$|NZD New_Zealand_dollar New_Zealand_dollars cent cents,
        S$|SGD Singapore_dollar Singapore_dollars cent cents, MX$|MXN Mexican_peso Mexican_pesos,
        NT$ Taiwan_dollar Taiwan_dollars, SEK Swedish_krona Swedish_kronor, ZAR rand rand,
        NOK Norwegian_krone Norwegian_kroner, DKK Danish_krone Danish_kroner, PLN zloty zlotys,
        HK$|HKD Hong_Kong_dollar Hong_Kong_dollars cent cents
    """).items()
}
SIGNS = "".join(sign for sign in CURRENCIES if len(sign) == 1)
SIGN = f"(?:{'|'.join(map(re.escape, sorted(CURRENCIES, key=len, reverse=True)))})"
SCALE = rf"(?i:{'|'.join(sorted([*SCALES, *SHORT_SCALES]))})(?![A-Za-z])"
# As in much of Europe, "1.234,56", in the forms that cannot be an English amount.
DECIMAL_COMMA = r",\d\d?(?![,.]?\d)"
DOTTED = rf"[1-9]\d{{0,2}}(?:(?:\.\d{{3}}){{2,9}}|\.\d{{3}}(?={DECIMAL_COMMA})|\.\d00)(?!\d)"
AMOUNT = rf"(?=\.?\d)({DOTTED}|{INTEGER})?(\.\d+|{DECIMAL_COMMA})?(?:-?({SCALE}))?"


@rule(
    rf"({SIGN})(?:(?<=Rs)\.)?(-)?(?:(?!\d+\.\d\d-)({NUMBER})({SCALE})?-(?={SIGN}?\d)(?:\1)?)?{AMOUNT}"
)
def sign_first(match: Match, at: Place) -> str:
    sign, minus, low, low_scale, *amount = match.groups()
    start = f"{spell_number(low)} {_scale(low_scale)} to" if low else ""
    return f"{'minus' if minus else ''} {start} {_spell(CURRENCIES[sign], amount, at)}"


@rule(rf"{AMOUNT}(?:({SIGN})(?![A-Za-z\d]))?")
def sign_apart(match: Match, at: Place) -> str | None:
    """As in "5€" and "USD 5"."""
    *amount, sign = match.groups()
    if not sign and (at.head or (sign := at.before.rstrip(".")) not in CURRENCIES):
        return None
    if not match[4] and ends_in_number(at.earlier):
        return None  # the sign was the last amount's
    return _spell(CURRENCIES[sign], amount, at)


@rule(rf"(?<![\w.,])(?=\d+[.,]\d)({DOTTED}|\d++(?={DECIMAL_COMMA}))({DECIMAL_COMMA})?")
def continental(match: Match, at: Place) -> str | None:
    """As in "12,50 €". With both separators it needs no sign."""
    both = "." in match[1] and match[2]
    if not both and (at.tail or not re.match(rf"{SIGN}\W*$", at.ahead(1))):
        return None
    return spell_number(match[0].replace(".", "").replace(",", "."))


@rule(rf"(?:[{SIGNS}]|{SIGN}(?![A-Za-z]))(?:(?<=Rs)\.)?")
def lone_sign(match: Match, at: Place) -> str | None:
    currency = CURRENCIES[match[0].rstrip(".")]
    if ends_in_number(at.before):
        said = any(sign in at.before or sign in at.earlier for sign in SIGNS)  # "$5 USD"
        return None if said and match[0].isalpha() else currency[at.before != "1"]
    if not at.tail and at.ahead(1)[:1].isdecimal():
        return ""  # it is spoken after the amount
    return currency.one if match[0] in SIGNS else None


@rule(SCALE)
def scale_after_amount(match: Match, at: Place) -> str | None:
    """In "$5 million" the unit is spoken with the second word."""
    if at.head or not _is_scale(match[0]) or not at.before[-1:].isdecimal():
        return None
    if sign := re.match(rf"\W?({SIGN})", at.before):
        article = at.earlier
    elif sign := re.fullmatch(rf"({SIGN})\.?", at.earlier):
        article = at.behind(3)
    else:
        return None
    currency = CURRENCIES[sign[1]]
    return f"{_scale(match[0])} {currency.one if describes_noun(article, at) else currency.many}"


@rule(r"(?<![\w.,-])([1-9]\d?)(p\b(?!\.\w)|[sd]\b\.?)")
def small_change(match: Match, at: Place) -> str | None:
    """Britain's "50p", and its old "£1 2s. 6d."."""
    count, coin = match[1], match[2][0]
    follows_sum = re.fullmatch(r"£[\d,]+|\d\d?s\.,?", at.before)
    if coin == "s" and (follows_sum or (match[2] == "s." and re.match(r"\d\d?d\b", at.after))):
        name = "shilling" if count == "1" else "shillings"
    elif (coin == "p" and not at.before.isdecimal()) or (coin == "d" and follows_sum):
        name = "penny" if count == "1" else "pence"
    else:
        return None
    return f"{cardinal(count)} {name}{full_stop(at) if match[2].endswith('.') else ''}"


def _is_scale(word: str) -> bool:
    return word.lower() in SCALES or word.lower() in ("bn", "mn", "m", "b")


def _scale(written: str | None) -> str:
    return SHORT_SCALES.get(written.lower(), written.lower()) if written else ""


def _spell(currency: Currency, amount: list[str | None], at: Place) -> str:
    digits, decimals, scale = (amount[0] or "").replace(".", ""), (amount[1] or ".")[1:], amount[2]
    whole, number = digits or "0", spell_number(f"{digits}.{decimals}".rstrip("."))
    if not (scale or at.tail) and at.ahead(1)[:1].isalpha() and _is_scale(bare(at.ahead(1))):
        return number
    describes = describes_noun(at.before, at)
    name = currency.one if describes or (whole == "1" and not scale) else currency.many
    change = decimals.rstrip("0").ljust(2, "0")
    if scale or len(change) > 2 or (change != "00" and not currency.cent):
        return f"{number} {_scale(scale)} {currency.one if describes else currency.many}"
    major = f"{spell_number(whole)} {name}"
    if change == "00":
        return major
    minor = f"{cardinal(change)} {currency.cent if change == '01' else currency.cents}"
    return minor if whole == "0" else f"{major} and {minor}"
