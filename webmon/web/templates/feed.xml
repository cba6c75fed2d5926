<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
<id>{{ base }}/sites/{{ site.id }}</id>
<title>Changes on {{ site.name or site.start }}</title>
<link href="{{ base }}/sites/{{ site.id }}"/>
<author><name>webmon</name></author>
<updated>{{ stamp(entries[0][0].started_at if entries else 0) }}</updated>
{% for run, sitewide, pages in entries %}
<entry>
<id>{{ base }}/runs/{{ run.id }}</id>
<title>{{ news_line(run) }}</title>
<link href="{{ base }}/runs/{{ run.id }}"/>
<updated>{{ stamp(run.started_at) }}</updated>
<content type="xhtml"><div xmlns="http://www.w3.org/1999/xhtml"><ul>
{% for change in sitewide %}<li>On {{ counted(change.urls|length, "page") }}: {{ gist(change.edits) }}</li>{% endfor %}
{% for page in pages if page.change != "error" %}<li>{{ page.change }} <a{% if is_address(page.url) %} href="{{ page.url }}"{% endif %}>{{ page.title or page.url }}</a>{% if page.change == "changed" %}: {{ gist(page.edits) }}{% endif %}</li>{% endfor %}
</ul></div></content>
</entry>
{% endfor %}
</feed>
