"""The views that well-known platforms offer of their pages, where no general rule finds them."""

import re

from webmon.content.address import Address
from webmon.content.verbs import vocabulary, words_of

_VIEWS = re.compile(
    # DokuWiki
    r"/doku\.php.*[?&](?:do=(?!show)|idx=)|/[^.?/]+\?do=(?:index|recent|media|admin|profile|resendpwd|export_\w+)(?:&|$)"
    r"|/lib/exe/(?:detail|mediamanager|opensearch|manifest)\.php"
    # MediaWiki
    r"|[?&](?:redlink=1|redirect=no|mobileaction=|use(?:skin|lang|format)=|action=(?:credits|(?:un)?protect|feed\w+))"
    # WordPress
    r"|/wp-admin/|/wp-login\.php\?|/xmlrpc\.php|[?&]share=(?:twitter|x|facebook|email|linkedin|reddit|pinterest|print)"
    # phpBB, SMF, vBulletin, MyBB
    r"|/(?:newreply|newthread|printthread)\.php|/(?:posting|[mu]cp)\.php\?(?:.*&)?(?:mode|i)=|/report\.php\?(?:f=\d+&)?p=\d"
    r"|/viewtopic\.php\?.*view=(?:next|previous|unread)"
    r"|[?&;](?:action=post(?:;|$)|prev_next=)"
    # Joomla, Drupal
    r"|[?&]tmpl=component|/node/\d+/(?:revisions|translations|devel)|/print(?:pdf|mail)?/(?:node/)?\d+$"
    # Sphinx
    r"|/_sources/[^?]*\.txt$"
    # Bugzilla, Magento
    r"|/show_activity\.cgi|/login/referer/"
    # Confluence, MoinMoin, Trac
    r"|/(?:viewpreviousversions|diffpages\w*|viewinfo|viewpagesrc|editpage|copypage)\.action|[?&]pageVersion=\d"
    r"|[?&]action=(?:AttachFile$|LikePages|LocalSiteMap|recall|fullsearch)|/wiki/[^?]*\?version=\d+$"
    # GitLab, Gitea, gitweb, cgit
    r"|/-/(?:blame|commits|compare|edit|ide|raw)/|/(?:blame|commits|raw)/(?:branch|commit|tag)/|/src/commit/|/_(?:edit|new|history)(?:/|$)"
    r"|[?&;]a=(?:blobdiff|commitdiff|history|blame|blob_plain|patch|snapshot)|/(?:diff|patch|blame|log|tree|plain)/[^?]*\?(?:.*&)?id2?=[0-9a-f]{40}"
)
# MediaWiki's namespace of generated pages, and those of its pages that lead to articles.
_SPECIAL = vocabulary("""
    Special Spezial Spécial Especial Speciale Speciaal Specjalna Speciální Špeciálne Speciális Spesial Speciel
    Toiminnot Özel Istimewa Khas Đặc-biệt Posebno Berezi Eri Specialaĵo Specialus Служебная Спеціальна Специални
    Посебно Ειδικό خاص ویژه מיוחד विशेष พิเศษ 特別 特殊 특수
""")
_LISTS_OF_ARTICLES = vocabulary("""
    RecentChanges AllPages NewPages Letzte-Änderungen Alle-Seiten Modifications-récentes Toutes-les-pages
    CambiosRecientes Todas UltimeModifiche TutteLePagine Mudanças-recentes Todas-as-páginas RecenteWijzigingen
    AllePaginas Ostatnie-zmiany Wszystkie-strony Poslední-změny Senaste-ändringar Tuoreet-muutokset SonDeğişiklikler
    Свежие-правки Все-страницы Нові-редагування 最近の更新 ページ一覧 最近更改 所有页面 최근바뀜
""")
_ALIASES = vocabulary("MyLanguage FilePath")


def is_platform_view(address: Address) -> bool:
    return _VIEWS.search(address.url) is not None or _is_special_page(address)


def _is_special_page(address: Address) -> bool:
    named = [*address.segments, *(value for name, value in address.parameters if name == "title")]
    for title in named:
        namespace, colon, rest = title.partition(":")
        if colon and not namespace.islower() and "".join(words_of(namespace)) in _SPECIAL:
            page = "".join(words_of(rest.partition("/")[0]))
            options = {name for name, _ in address.parameters} - {"title"}
            is_paged = options == {"from"} and not any(value.isdecimal() for _, value in address.parameters)
            return page not in _ALIASES and not (page in _LISTS_OF_ARTICLES and (is_paged or not options))
    return False
