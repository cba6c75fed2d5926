"""One event, random noise in the furniture and one unrelated edit are exactly two stories, and no edit is lost."""

import os
import re

import pytest
from made_site import MadeSite
from told import news, shown, stories

SEEDS = range(int(os.environ.get("STORY_SEEDS", "120")))


def publish(site, post):
    post = site.new_post(tag="freshd" if site.chance.random() < 0.3 else None)
    site.posts.insert(0, post)
    return "new", post


def delete(site, post):
    site.posts.remove(post)
    return "gone", post


def edit(site, post):
    if site.is_shop:
        post.figure += site.chance.randint(1, 5000)
    else:
        at = site.chance.randrange(len(post.paragraphs))
        post.paragraphs[at] = f"{site.words(2)} {post.paragraphs[at]}"
    return "edited", post


def retitle(site, post):
    post.title = site.words(3)
    return "edited", post


def refile(site, post):
    post.tag = site.chance.choice([tag for tag in (*site.tags, "freshd") if tag != post.tag])
    return "edited", post


def move(site, post):
    old, post.url = post.url, post.url.replace("/post/", "/read/")
    site.redirects = {old: post.url} if site.chance.random() < 0.5 else {}
    return "moved", post


def unrelated_edit(site, paths, spared):
    """Gives the page's path, and the words that it gained."""
    path, words = site.chance.choice(sorted(set(paths) - {spared.url})), site.words(site.chance.randint(1, 6))
    texts = {post.url: post.paragraphs for post in site.posts} | {"/about/": site.about}
    if path in texts and site.chance.random() < 0.7:
        at = site.chance.randrange(len(texts[path]))
        head, _, tail = texts[path][at].partition(" ")
        texts[path][at] = f"{head} {words} {tail}"
    else:
        site.notes[path] = f"<p>{words}</p>"
    return path, words


def happen(seed):
    site = MadeSite(seed)
    old = site.pages()
    kind, post = site.chance.choice([publish, delete, edit, retitle, refile, move])(
        site, site.chance.choice(site.posts)
    )
    site.build, site.has_consent = site.chance.randint(1, 2), site.chance.random() < 0.5
    path, words = unrelated_edit(site, (old.keys() & site.pages().keys()) - site.redirects.keys(), post)
    return site, stories(old, site.pages()), sorted([(kind, post.url), ("edited", path)]), words


@pytest.mark.parametrize("seed", SEEDS)
def test_an_event_and_an_unrelated_edit_are_two_stories(seed):
    _, told, right, words = happen(seed)
    assert words in shown(told)
    assert news(told) == right


class FewWords(MadeSite):
    """Whatever is written on one page, other pages have its words too."""

    def words(self, count):
        return " ".join(self.chance.choices("red old pear tree sold not now the our wall".split(), k=count))


@pytest.mark.parametrize("seed", SEEDS)
def test_an_edit_is_shown_though_all_its_words_stand_in_the_event_too(seed):
    site = FewWords(seed)
    old = site.pages()
    site.chance.choice([publish, delete, edit, retitle, refile, move])(site, site.chance.choice(site.posts))
    new = site.pages()
    path = site.chance.choice(sorted(each for each in old.keys() & new.keys() if each not in site.redirects))
    word = site.chance.choice([*re.finditer(r"<p>(?:\w+ ){5}", new[path])] or [None])
    if word:
        planted = f"{word[0][3:]}{site.words(3)}"
        new[path] = f"{new[path][: word.start()]}<p>{planted} {new[path][word.end() :]}"
    else:
        site.notes[path] = f"<p>{(planted := site.words(8))}</p>"
        new = site.pages()
    assert planted in shown(stories(old, new))


@pytest.mark.parametrize("seed", SEEDS[::4])
def test_noise_in_the_furniture_is_never_news(seed):
    site = MadeSite(seed)
    old = site.pages()
    site.build, site.has_consent = 2, True
    told = stories(old, site.pages())
    assert told and news(told) == []
