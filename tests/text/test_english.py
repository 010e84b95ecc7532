import re
from pathlib import Path

import pytest

from vocant.text.words import read_words

READINGS = """
# cardinals, ordinals, decimals, negatives
1234 apples | one thousand two hundred thirty four apples
1,000,000,000,000,000,000,007 | one sextillion seven
1073741824 bytes | one billion seventy three million seven hundred forty one thousand eight hundred twenty four bytes
the 101st, 200th and 3,000,012th | the one hundred first, two hundredth and three million twelfth
-0.25 and −3 | minus zero point two five and minus three
50_000, AVX2's | fifty thousand, A V X two's
1,2,3 | one, two, three
10k users, 1.5M, a 4K screen | ten thousand users, one point five million, a four K screen
1.5e-3 | one point five times ten to the power of minus three
25 000 000 trees, 1 250 000 bees | twenty five million trees, one million two hundred fifty thousand bees
scores 12 345 678 | scores twelve three hundred forty five six hundred seventy eight
2,50,000 and 10⁻⁴ | two hundred fifty thousand and ten to the power of minus four
100s of DC-10s, 3x faster | hundreds of D C tens, three times faster
# fractions and ranges
rated 4.5/5, 130/85, 1/2 a day | rated four point five out of five, one hundred thirty over eighty five, half a day
2004-05, 2019/20 | two thousand four to oh five, twenty nineteen to twenty
50-50, 12-20-3 | fifty fifty, twelve twenty, three
Luke 2:7, Rom. 8:1-4, 1:25,000 | Luke two seven, Romans eight one to four, one to twenty five thousand
2 1/2 cups, 3/8, 1¼ | two and a half cups, three eighths, one and a quarter
pp. 10-12, 10–20% | pages ten to twelve, ten to twenty percent
9am-5pm, 1st-3rd | nine A M to five P M, first to third
500-1000 people | five hundred to one thousand people
1914-18, 1200-1500 kg | nineteen fourteen to eighteen, one thousand two hundred to one thousand five hundred kilograms
a 20-year-old with COVID-19 | a twenty year old with covid nineteen
2/5TH, 1 7/4 | two fifths, one and seven quarters
Map 1:50000, 12/345,678 | Map one to fifty thousand, twelve slash three hundred forty five thousand six hundred seventy eight
# years, decades and dates
in 1066, 1905 and 2005 | in ten sixty six, nineteen oh five and two thousand five
In 1987 prices rose | In nineteen eighty seven prices rose
the 30s, '90s, her 40s | the thirties, nineties, her forties
wait 30s, then 45s | wait thirty seconds, then forty five seconds
Jan. 3rd, 2020 | January third, twenty twenty
on 4 July 1776 | on the fourth of July seventeen seventy six
on the 4th July | on the fourth of July
May 3-5, 3-5 May | May third to fifth, the third to the fifth of May
2020-01-05, 1/2/2020 | January fifth twenty twenty, January second twenty twenty
25.12.1999 | the twenty fifth of December nineteen ninety nine
03/2012, 2012-03 | March twenty twelve, March twenty twelve
due 12/25 | due December twenty fifth
Mon., Sept. 5 | Monday, September fifth
by oct. 9 | by October ninth
5 may go in May. 5 stay | five may go in May. five stay
44 BC | forty four B C
Tue-Thu, 2 May-4 June | Tuesday to Thursday, the second of May to the fourth of June
May 1 and 2, 8 or 9 June | May first and second, the eighth or the ninth of June
b. 1028, r. 1066-1087 | born ten twenty eight, reigned ten sixty six to ten eighty seven
Fri 3/14, 1/5/00, the 800s | Friday March fourteenth, January fifth two thousand, the eight hundreds
# times
9:05:30 pm, 12:00 noon, GMT-3 | nine oh five and thirty seconds P M, twelve noon, G M T minus three
a 3:43.13 mile | a three forty three point one three mile
at 3 p.m. on Monday | at three P M on Monday
at 3 p.m. Monday | at three P M Monday
at 3:00 p.m. Tom left | at three P M. Tom left
1.05pm EST | one oh five P M E S T
1:02:01 | one hour two minutes and one second
Am I? I am. | Am I? I am.
it starts at 0:04:10 | it starts at zero hours four minutes and ten seconds
# money
1¢, $1.50/lb | one cent, one dollar and fifty cents per pound
5€, 5 €, € 5, EUR 5 | five euros, five euros, five euros, five euros
-$5, $5k-$10k | minus five dollars, five thousand to ten thousand dollars
US$3 million | three million U S dollars
€2 b | two billion euros
€1.234,56 | one thousand two hundred thirty four euros and fifty six cents
€12,50 or 12,50€ | twelve euros and fifty cents or twelve euros and fifty cents
12,5 € or 2.000 EUR | twelve point five euros or two thousand euros
€1,5 million | one point five million euros
€1.000.000 or €1.500 | one million euros or one thousand five hundred euros
€1.859 or €1,859 | one point eight five nine euros or one thousand eight hundred fifty nine euros
1.000,5 kg | one thousand point five kilograms
a $5 bill | a five dollar bill
the $20 bill, two $5 notes, his $1.5 million house | the twenty dollar bill, two five dollar notes, his one point five million dollar house
a tip or the $50 bonus; $50 funds a class | a tip or the fifty dollar bonus, fifty dollars funds a class
the $20 went on the 5 km race | the twenty dollars went on the five kilometer race
£2.01, $0.125 | two pounds and one penny, zero point one two five dollars
a $2 million loan, Rs. 4 lakh | a two million dollar loan, four lakh rupees
20p, or 3s. 6d. each | twenty pence, or three shillings six pence each
# units
bake at 375F in seat 14C | bake at three hundred seventy five degrees Fahrenheit in seat fourteen C
A 27" screen, 1/4" thick | A twenty seven inch screen, one quarter inch thick
"It was a long and hard road up to 12" he said | It was a long and hard road up to twelve he said
40 m.p.h. winds, 3m viewers | forty M P H winds, three million viewers
5 kg, 1 kg, 5kg | five kilograms, one kilogram, five kilograms
25℃, 98.6 °F | twenty five degrees Celsius, ninety eight point six degrees Fahrenheit
60 km/h, 9.8 m/s² | sixty kilometers per hour, nine point eight meters per second squared
20 m², 3 sq ft, 5 µm | twenty square meters, three square feet, five micrometers
a 5 kg bag, 3 GHz | a five kilogram bag, three gigahertz
5'10", 6 ft 2 in | five feet ten inches, six feet two inches
3 in. thick, 3 in all | three inches thick, three in all
5 mm x 3 mm, 4/5 stars | five millimeters by three millimeters, four out of five stars
3x4 m2 | three by four square meters
1h30m | one hour thirty minutes
"I was 12" he said | I was twelve he said
It took 5 ms. Tom left | It took five milliseconds. Tom left
# telephones, versions, serials and addresses
(555) 123-4567 | five five five, one two three, four five six seven
020 7946 0958 | zero two zero, seven nine four six, zero nine five eight
555 123 4567 | five five five, one two three, four five six seven
+44 20 7946 0958 | plus four four, two zero, seven nine four six, zero nine five eight
1-800-555-0199 | one, eight hundred, five five five, zero one nine nine
call 911 or 555-0123 | call nine one one or five five five, zero one two three
Python 3.11, v2.0.1 | Python three point eleven, version two point zero point one
10.0.0.1 | one zero dot zero dot zero dot one
H100, XK9453, 1080p | H one hundred, X K nine four five three, ten eighty p
1428 Elm St., Austin, TX 78701 | fourteen twenty eight Elm Street, Austin, Texas seven eight seven zero one
905 W 3rd st, 40 NE Oak Ave | nine oh five West third Street, forty Northeast Oak Avenue
a 403(b), a 401k | a four oh three b, a four oh one k
PMID 204816, ISSN 0317-8471 | P M I D two zero four eight one six, I S S N zero three one seven, eight four seven one
4000 5000 6000 7000 | four thousand five thousand six thousand seven thousand
card 4242 4242 4242 4242 | card four two four two, four two four two, four two four two, four two four two
555-0123 x42, room 204 | five five five, zero one two three, extension four two, room two oh four
doi 10.1000/182 | D O I ten dot one thousand slash one eight two
Reno, Nev., and Lee (R-Ariz.) | Reno, Nevada, and Lee R Arizona.
# Roman numerals
Odo II, Count of Blois | Odo the second, Count of Blois
James I of Aragon, WWII | James the first of Aragon, World War two
Edward VII and Louis XIV's son | Edward the seventh and Louis the fourteenth's son
Queen Elizabeth I told Mary I would | Queen Elizabeth the first told Mary I would
Chapter XL, World War I, (iii) | Chapter forty, World War one, three
Malcolm X had an IV | Malcolm X had an I V
# titles, abbreviations and initials
See Fig. 3 and No. 5 | See figure three and number five
I said no. 5 left | I said no. five left
St. Paul of Elm St. met Dr. Lee | saint Paul of Elm Street met doctor Lee
on Oak Dr. It rained | on Oak Drive. It rained
the U.K.'s ports, &c. | the U K's ports, et cetera.
Roe v. Wade | Roe versus Wade
J. R. R. Tolkien, J.K. Rowling | J R R Tolkien, J K Rowling
He got a B. It was fair | He got a B. It was fair
So do I. Tom left | So do I. Tom left
The U.S. Army left the U.S. Then | The U S Army left the U S. Then
Acme Inc. sells nuts, etc. Tom buys | Acme incorporated sells nuts, et cetera. Tom buys
Lee (ed.), 2nd ed., pp 4-5 | Lee editor, second edition, pages four to five
# initialisms
NEC, RAF and UCLA, fyi | N E C, R A F and U C L A, F Y I
THE RED HEN & CO | the red hen and C O
FBI, NASA, CPUs, html | F B I, nasa, C P U's, H T M L
IoT (so).and | I O T so. and
OpenAI, AT&T, McDonald | Open A I, A T and T, McDonald
vitamin A, seat 4a, Once Upon A Time | vitamin A, seat four A, Once Upon a Time
the US and WHO | the U S and W H O
STOP IT! DON'T tell ANYbody | stop it! don't tell anybody
# the web, and symbols
https://example.com/a_b?x=1. | H T T P S colon slash slash example dot com slash a underscore b question mark x equals one.
jo.doe@mail.co.uk | jo dot doe at mail dot co dot U K
News—example.com/a-b, #Monday | News, example dot com slash a dash b, hashtag Monday
README.md in /opt/bin | readme dot M D in slash opt slash bin
5 - 3 = 2, 2^10, 4x4 | five minus three equals two, two to the power of ten, four by four
2 x 3 = 6, 2 x 3 m | two times three equals six, two by three meters
#1, C#, C++, ~5, §2 | number one, C sharp, C plus plus, about five, section two
a < b, 2π, 16:9 | a less than b, two pi, sixteen to nine
and/or, w/o, up/down | and or, without, up slash down
Straße, Łódź, ＡＢＣ | Strasse, Lodz, A B C
"""  # noqa: E501


@pytest.mark.parametrize(
    ("written", "spoken"), [line.split(" | ") for line in READINGS.splitlines() if " | " in line]
)
def test_readings(say, written, spoken):
    assert say(written) == spoken


@pytest.mark.parametrize(
    ("text", "shares"),
    [
        ("$5 million.", ["five", "million dollars ."]),
        ("5 kg", ["five", "kilograms"]),
        ("3 Jan.", ["the third of", "January ."]),
        ("Edward VII", ["Edward", "the seventh"]),
    ],
)
def test_each_written_word_speaks_its_own_share(text, shares):
    assert [" ".join(word.spoken) for word in read_words([text])] == shares


def test_the_manual_s_examples(say):
    manual = (Path(__file__).parents[2] / "docs/text.md").read_text(encoding="utf-8")
    rows = re.findall(r"(?m)^\| [\w, ]+ \| `(.+)` \| (.+) \|$", manual)
    assert len(rows) > 10
    assert [say(written) for written, _ in rows] == [spoken for _, spoken in rows]
