@text = {''|'abc'|' añb€ c '|'a,b,,c'|NULL}::text
@count = {-5|-1|0|2|9|2147483647}
@bytes = {''|'\x00ff5c41'|'abc'}::bytea
{length|octet_length|bit_length|upper|lower|initcap|reverse|btrim|ltrim|rtrim|ascii|md5|quote_ident|quote_literal|quote_nullable}(@text)
{upper|lower|initcap}({'ßÿıİſµ'|'ΣΑΣ ǆ'|'o''neil 1st_x'})
{quote_ident|quote_literal}({'select'|'name'|'between'|'a"b'|'a\b''c'|'_x1'|'1x'})
{left|right|substr}(@text, @count)
substr({@text|'abc'::bytea}, @count, {-1|0|2|2147483647})
overlay('añbcd' placing 'XY' from {0|1|3|9}{| for 0| for 3| for -1})
{strpos|starts_with|btrim|ltrim|rtrim|string_to_array|string_to_table}(@text, {''|'b'|' a'|','|NULL})
string_to_array('a,b,,c', ',', {''|'b'|NULL})
position({'€'|'z'} in 'añb€')
{lpad|rpad}(@text, {-1|2|11}{|, ''|, 'xñ'})
{lpad|rpad|repeat}('abc', 2147483647)
repeat(@text, {-1|3})
{replace|translate}(@text, {''|'b'|',ñ'}, {''|'XY'})
split_part(@text, {''|','}, {-5|-2|-1|0|1|3|9})
chr({-1|0|65|8364|55296|1114112})
{concat|concat_ws}({','|NULL}, 1.50, NULL, true, 'x'::char(3), '{1}'::int[])
format({'%s %I %L %%'|'%2$s %s %1$s'|'%5s/%-5s/'|'%*s/'|'%*3$s'|'%'|'%d'|'%0$s'|'%9$s'|'%3$I'|NULL}, {4|-4}, 'a b', NULL)
{length|md5|sha224|sha256|sha384|sha512}(@bytes)
encode({@bytes|repeat('x', 57)::bytea|repeat('x', 100)::bytea}, {'hex'|'base64'|'escape'|'x'})
decode({''|'00 ff'|'YWJj'|'YQ=='|'a\\\001'|'\x00'}, {'hex'|'base64'|'escape'})
convert_from({'\xc3b1'|'\xff'|'\x00'}, {'UTF8'|'latin1'|'nosuch'})
convert_to({'ñ'|'€'}, {'utf-8'|'LATIN1'|'win1252'})
{get_byte|get_bit}(@bytes, {-1|1|9})
{set_byte|set_bit}('abc'::bytea, {1|9}, {0|1|300})
{btrim|ltrim|rtrim}('\x00ff4100'::bytea, '\xff00')
@bytes || @bytes
@bytes {=|<|~~} {'a_c'|'\x00%'::text::bytea|'\x80'}
@text {=|<} {'abc'|'añ'|'B'}
{@text|'abc'::char(5)|'a%c'} {LIKE|NOT LIKE|ILIKE} {''|'%'|'abc'|'a%'|'%c'|'_b_'|'%a_b%'|'A%C%'|'a\%c'|'a\'|'abc_%'|'%c %'}
'a%\c' LIKE {'a#%\c'|'a%c'|'a##'} ESCAPE {'#'|''|'ab'}
{'ÀB İß'|'xΣσς'|'K'|'a%b'::char(5)} {ILIKE|NOT ILIKE} {'àb%'|'%σσ_'|'k'|'%i_'|'A_B%'|'%B__'}
parse_ident({'a.b'|'"a""b".C$1 '|' É . "x"'|'"a'|'"a""'|'""'|'1a'|'a..b'|'a b'}, {true|false})
quote_ident({'select'|'null'|'end'|'current_user'|'int'|'int4'|'abort'|'null_p'|'ident'|'_a1'|'1a'|''})
{initcap|reverse}({'éA bÇ1d-e_f'|'a€😀b'|'1a ZZ'})
{repeat|lpad|rpad}({'é'|'abc'|''}, {0|1|2|5|8})
string_to_array({'a,é,,'|','|''|'é😀'}, {','|''|NULL|',,'}{|, 'é'|, ''})
