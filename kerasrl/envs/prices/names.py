"""What vendors and people call the columns of a price table."""

import re
import unicodedata
from collections.abc import Iterable

# Each role's spellings, best first, as `key` gives them.
_SPELLINGS = {
    "adjusted": "adjclose adjustedclose closeadj closeadjusted adjcloseprice adjustedcloseprice "
    "adjustedclosingprice adjprice adjustedprice adjusted",
    "close": "close closelast closeprice closingprice closing priceclose last lastprice latest "
    "pxlast price settle bidclose closebid schluss schlusskurs zuletzt kurs cloture dernier "
    "cierre ultimo fechamento chiusura slot zamkniecie 收盘 收盘价 終値 종가",
    "open": "open openprice openingprice priceopen pxopen bidopen openbid eroffnung erster "
    "eroffnungskurs ouverture ouv apertura abertura otwarcie 开盘 开盘价 始値 시가",
    "high": "high highprice pricehigh pxhigh bidhigh highbid hoch tageshoch plushaut maximo "
    "maxima massimo najwyzszy 最高 最高价 高値 고가",
    "low": "low lowprice pricelow pxlow bidlow lowbid tief tagestief plusbas minimo minima "
    "najnizszy 最低 最低价 安値 저가",
    "volume": "volume vol totalvolume pxvolume sharestraded volumen wolumen 成交量 出来高 거래량",
    "ticks": "tickvol tickvolume",
    "asset": "ticker symbol tic asset instrument pair tickers symbols stock coin code permno",
    "time": "datetime date tradedate dtyyyymmdd datum fecha data 日期 日付 time gmttime localtime "
    "timeutc dateutc datetimeutc timestamp opentime timeopen starttime unix unixtime "
    "unixtimestamp epoch ts zeit uhrzeit heure hora closetime timeclose endtime",
}
_ROLES = {
    spelling: (role, rank)
    for role, spellings in _SPELLINGS.items()
    for rank, spelling in enumerate(unicodedata.normalize("NFKD", spellings).split())
}
_LETTERS = {"o": "open", "h": "high", "l": "low", "c": "close", "v": "volume", "t": "time"}
_FIELD = r"(?:adj(?:usted)?[ ._]?)?close|adjusted|open|high|low|volume"
_ASSET_AND_FIELD = (
    re.compile(rf"(?P<asset>.+?)[ ._:-]+(?P<field>{_FIELD})", re.IGNORECASE),
    re.compile(rf"(?P<field>{_FIELD})[ ._:-]+(?P<asset>.+)", re.IGNORECASE),
)
PRICES = ("open", "high", "low", "close")


def key(name: str) -> str:
    """`<CLOSE>`, `Close*`, `4. close` and `Close (USD)` are all `close`."""
    name = re.sub(r"^\d\w?\. |(?<=\w) ?[(\[]([A-Z]{3}|\W)[)\]]$", "", name.strip())
    return "".join(filter(str.isalnum, unicodedata.normalize("NFKD", name).casefold()))


def role_of(name: str) -> str | None:
    # A bare `vol` is as often a volatility, which a user will ask for by that name.
    return None if name == "vol" else _ROLES.get(key(name), (None,))[0]


def named(role: str, names: Iterable[str]) -> list[str]:
    """The names that stand for `role`, best first."""
    return sorted((x for x in names if role_of(x) == role), key=lambda x: _ROLES[key(x)][1])


def is_close(name: str) -> bool:
    return role_of(name) in ("close", "adjusted")


def spelt_out(names: list[str]) -> list[str]:
    """O, H, L and C are a bar's prices where all four appear. Otherwise they are tickers."""
    if set("ohlc") <= {name.lower() for name in names} and not any(map(is_close, names)):
        others = [name for name in names if name.lower() not in _LETTERS]
        if len(others) < 6:
            return [_LETTERS.get(name.lower(), name) for name in names]
    return names


def assets_and_fields(names: list[str]) -> dict[str, tuple[str, str]]:
    """The two parts of names such as `AAPL.Close`, or else of those such as `close_AAPL`."""
    options = [
        {x: (found["asset"], found["field"]) for x in names if (found := pattern.fullmatch(x))}
        for pattern in _ASSET_AND_FIELD
    ]
    return max(options, key=len)
