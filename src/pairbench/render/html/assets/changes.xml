<?xml version="1.0" encoding="utf-8"?>
<feed xmlns="http://www.w3.org/2005/Atom">
  <id>{{ id }}</id>
  <title>{{ title }}: changes for the worse</title>
  <updated>{{ updated }}</updated>
  {%- for relation, address in links.items() %}
  <link rel="{{ relation }}" href="{{ address }}"/>
  {%- endfor %}
  <author><name>pairbench</name></author>
  {%- for entry in entries %}
  <entry>
    <id>{{ entry.id }}</id>
    <title>{{ entry.title }}</title>
    <updated>{{ entry.updated }}</updated>
    <link href="{{ entry.link }}"/>
    <content type="text">{{ entry.content }}</content>
  </entry>
  {%- endfor %}
</feed>
