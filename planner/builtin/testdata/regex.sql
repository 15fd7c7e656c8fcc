@text = {''|'foobarbequebaz'|'Año 12, b-34'|E'ab\ncd'}
@pattern = {''|'b..'|'(bar)(beque)?'|'o|oob|oo'|'\d+'|'\w*'|'[^a]+'|'^c|b$'|'(x)?b'|'b.*?e'|'\s*'|'[[:upper:]ñ]+'|'[]a-c-]{2}'|'(?i)AÑ'|'\yb'|'\mb\w+\M'|'***=.'|'\x41'}
@text {~|!~*} @pattern
{substring|regexp_match|regexp_count|regexp_split_to_array|regexp_instr}(@text, @pattern)
regexp_matches(@text, @pattern, {'g'|'gn'})
regexp_replace(@text, @pattern, '<\1\&\\\z>'{|, 'gi'})
'a' ~ {'('|'[a'|'*a'|'a{2,1}'|'a{300}'|'a{1'|'\q'|'\'|'a**'|'[[:nosuch:]]'|'(?z)a'|'a{,1}'|'[b-a]'}
regexp_like('a b', {'a b'|'a\ b # c'|'A.B'}, {'x'|'q'|'i'|'g'|'z'})
regexp_replace('banana', 'a(n)?', 'X', {0|1|3|9}{|, 0|, 2|, -1|, 2, 'g'})
regexp_substr('bañaña', 'a(ñ)?', {1|3|9}, {1|2|0}, '', {0|1|2})
regexp_instr('bañaña', 'a(ñ)?', {1|3}, {1|3}, {0|1|2}, '', {0|1})
regexp_split_to_table('a, b,c,', ',\s*')
{'abc'|'a.c'|'a%'} {SIMILAR TO|NOT SIMILAR TO} {'abc'|'a'|'%(b|d)%'|'a.c'|'a[b_]c'|'_+'|'a\%'|'[[:alpha:]%]*'}
similar_to_escape({'a#"b%#"c'|'[]%]_'|'#"#"#"'}, {'#'|''|'ab'})
substring('foobar' SIMILAR {'%#"o_b#"%'|'#"o_b#"%'|'%#"o+#"%'|'f%'|'f#"%'} ESCAPE '#')
regexp_replace({'año ñu_x é'|' a-b '|'日本 語'}, {'\y'|'\Y'|'\m'|'\M'|'\m '|'[[:<:]].'|'.[[:>:]]'|'[\W]'|'[^\W]'|'[\S]+'|'(?i)[[:upper:]]'|'(?i)[Ñ-Ó]'}, '<\&>', 'g')
regexp_count({'aa a'|'éé'}, {'^a'|'\ma'|'\Y.'|''}, {2|3|4|5|6})
regexp_match('xy01234z', {'y*([0-9]{1,3})'|'y*?([0-9]{1,3})'|'(.*?)(\d+)(.*)'|'(?:(.*?)(\d+)(.*)){1,1}'|'(x|xy)(y0|0)?(\d*)'|'(\w+?)*'|'(\d{2})+'})
'a-]' ~ {'[a-b-c]'|'[\w-a]'|'[\w-]'|'[--a]'|'[+--]'|'[a-\d]'|'^*'|'a)'|'(?i)(?i)a'|'a(?#x)*'|'(?x)a {1, 2} # c'|'[[:alpha]'|'[\y]'|'a{2}{3}'|'(|a)+'}
regexp_match('éa a', {'((\w+?.{0,3}?.{0,2})?|b)*[^a]+?'|'(?:(\m){1,1}?)*'|'(?:(é){1,1}?).*'})
'b' ~ {'[\x7ffffffe]'|'[\x7fffffff]'}
