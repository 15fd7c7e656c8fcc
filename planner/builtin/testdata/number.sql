@small = {'-32768'|'32767'|'-1'|'0'|'7'|NULL}::int2
@int = {'-2147483648'|'2147483647'|'-1'|'0'|'7'|NULL}::int4
@big = {'-9223372036854775808'|'9223372036854775807'|'-1'|'0'|'7'}::int8
@double = {'0'|'-2.5'|'1e308'|'1e-308'|'Infinity'|'NaN'|NULL}::float8
@real = {'0'|'0.1'|'3e38'|'1e-38'|'-Infinity'}::float4
@decimal = {0.00|-2.5|9.99|0.001|12345.678|999999999999999.99|7::numeric|NULL::numeric(5,2)}
@small {+|*|/|%} @small
@int {+|-|*|/|%} @int
@big {+|-|*|/|%} @big
{-|@|~} {@small|@int|@big}
{-7|'-2147483648'::int4|'-7'::int2|-7::int8} {<<|>>|#|&} {0|3|33}
{gcd|lcm}(@int, {6|0})
to_hex({@int|@big})
@double {+|-|*|/|=|<} @double
@real {+|*|/} @real
{ceil|floor|round|trunc|sign|abs|sqrt}({@double|0.5::float8|'-0.4'::float8|3.5::float8|0.49999999999999994::float8})
approx {exp|ln|log|cbrt|degrees|radians|sin|cos|tan|cot|asin|acos|atan|sinh|cosh|tanh|asinh|acosh|atanh}({0|0.5|-2|1000|'Infinity'|'NaN'}::float8)
approx {sind|cosd|tand|cotd|asind|acosd|atand}({0|0.5|30|45|90|180|-135|270}::float8)
{sind(30)|cosd(60)|tand(45)|asind(0.5)|acosd(0.5)|atan2d(1, 1)|log(1000::float8)|pi()}
approx power(@double, @double)
width_bucket({-1|0|5.35|10|11}::{numeric|float8}, {0|10}, {10|0.024}, {5|0})
@decimal {+|-|*|%|=|<} @decimal
{0.00|-2.5|9.99|0.001|12345.678|7::numeric} / {0.0|3|-2.5|9.99|0.001|12345.678|70000000::int8}
{abs|ceil|floor|round|trunc|sign|scale|min_scale|trim_scale}({@decimal|0.5|-0.5|99.50})
{round|trunc}(@decimal, {-2|0|1|5})
{div|mod|gcd|lcm}({9.99|-7.5|0.0}, {2|0.25|0.0})
{sqrt|ln|log}({0.0|-1.0|1.0|2.0|0.5|1.05|0.0001|12345.678|1e20})
exp({0.0|1.0|-1.0|0.5|10.5|-20.0|50.0})
log({2.0|1.0|0.5}, {8.0|1000.5|0.1})
power({2.0|-2.0|0.0|1.05|0.5}, {0|3|-2|0.5|10.5|30})
factorial({-1|0|20|33})
-- Comparisons that 38 digits cannot hold.
{99999999999999999999999999999999999999|-1e30|1|NULL}::numeric(38,0) {=|<|>=} {1|0.00000000000000000001|-999999999999999999}::numeric(38,20)
{1.5|1e27}::numeric(38,10) {+|-} {2.25|-1}::numeric({38,10|3,2})
{1.5|1e17}::numeric(38,10) * {2.25|-1}::numeric({38,10|3,2})
{'-0.5'|'2.5'|'3.5'|'32767.5'|'2147483647.4'|'2147483647.5'|'-2147483648.5'|'9223372036854775808'|'NaN'|'Infinity'}::{float4|float8}::{int2|int4|int8}
-- Casts.
{@int|@big|@decimal|0.5|32767.5|-2147483648.5|99.995}::{int2|int4|int8|float4|float8|numeric(4,2)|numeric(20,0)|numeric(38,10)|text}
{0.1234567890123456789|123456789012345678.9|9007199254740993::int8|0.1::float4|16777217.000000001}::{float4|float8}
{'ab  '::text|'ab'::char(4)|'añbc'::varchar(5)|12345|true}::{text|varchar|varchar(3)|char(3)}
{0|5}::bool::int
{'2020-02-29'|'infinity'|'0044-03-15 BC'}::{date|timestamp|timestamptz}::{date|timestamp|timestamptz}
'1969-12-31 23:59:59.5'::timestamp::date
'{1,NULL}'::int[]::{int8[]|int2[]}
generate_series({1|5|NULL}, {3|-1}{|, 2|, -2|, 0})
generate_series({1.5|1}, 3.0{|, 0.75})
generate_series(9223372036854775806, 9223372036854775807, {1|5})
pg_size_pretty({0|10239|10240|-10752|10485247|10485248|9223372036854775807|1.5|1e30})
{num_nulls|num_nonnulls}(1, NULL, 'a')
power(1.0000000000000000000000000000000070001, -1e34) > 0
