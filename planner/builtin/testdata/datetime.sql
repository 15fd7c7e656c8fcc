@date = {'2024-02-29'|'1969-12-31'|'0044-03-15 BC'|'2021-01-03'|'infinity'}::date
@stamp = {'2024-01-31 13:14:15.678'|'1969-12-31 23:59:59.5'|'0101-03-15 01:00 BC'|'2021-03-14 02:30'|'2000-12-31'|'-infinity'}::{timestamp|timestamptz}
@finite = {'2024-01-31 13:14:15.678'|'1969-12-31 23:59:59.5'|'0101-03-15 01:00 BC'|'2000-12-31'}::{timestamp|timestamptz}
@span = {'1 month'|'-1 year 2 mons 45 days -25:01:02.5'|'36 hours'|'-90 days'|'1 mon -1 hour'}::interval
@date {+|-} {1|-400|-2000000|NULL::int|@span|@date}
{7|@span|time '01:02'} + @date
@date + time '24:00'
@stamp {+|-} @span
@finite - @stamp
timestamp '2000-01-01' - interval '7000 years'
time '23:00' {+|-} {@span|time '01:02:03.5'}
@span {+|-} @span
- @span
@span {*|/} {2|0.3|-7|0|1e20}::float8
1.5 * @span
interval '2147483647 days' + interval '1 day'
{extract|date_part}({'microseconds'|'ms'|'second'|'minute'|'hour'|'day'|'month'|'quarter'|'week'|'dow'|'isodow'|'doy'|'timezone'|'timezone_hour'|'nonsense'}, {@date|@stamp|@span|time '01:02:03.5'})
{extract|date_part}({'YEAR'|'decade'|'century'|'millennium'|'isoyear'|'epoch'}, {date '2000-12-31'|date '0001-01-01 BC'|@finite|@span|time '01:02:03.5'})
date_part({'year'|'epoch'}, {date 'infinity'|timestamp '-infinity'})
extract(julian from date '2000-01-01')
date_trunc({'milliseconds'|'second'|'minute'|'hour'|'day'|'week'|'month'|'quarter'|'year'|'decade'|'century'|'millennium'}, {@stamp|@span|date '2020-05-05'})
date_trunc({'dow'|'timezone'|'nonsense'}, @finite)
date_trunc('day', timestamptz '2021-03-14 20:00Z', {'America/New_York'|'nowhere'})
date_bin({'15 min'|'3 days'|'1 month'|'0'}, @stamp, '2001-01-01 00:02:30')
age(@finite, @finite)
make_date({2024|-44|0}, {2|13}, {29|1})
make_time({0|24|25}, {0|59}, {0|59.9999999|60.5})
{make_timestamp|make_timestamptz}({2024|-44}, 2, {28|30}, 23, 59, 1.5)
make_timestamptz(2024, 7, 1, 0, 0, 0, {'Europe/Paris'|'+05:30'|'pst'|'nowhere'})
make_interval({|1|1, 2, 3, 4|1, -2, 3, 4, 5, 6, 7.5})
{justify_days|justify_hours|justify_interval}({@span|interval '-1 mon 35 days 1 hour'|interval '30 days -1 hour'})
isfinite({@date|@stamp|@span})
timezone({'UTC'|'america/new_york'|'EST'|'+03'|'UTC-5:30'|interval '-8:00'}, @stamp)
timezone('America/New_York', timestamp '2021-11-07 01:30')
timezone({'nowhere'|interval '1 day'}, @finite)
date(@stamp)
to_timestamp({0|1700000000.123456|-1.5|'infinity'|'nan'|1e20}::float8)
overlaps({'2020-01-01'|NULL}::timestamp, {timestamp '2020-01-05'|interval '1 day'|NULL::timestamp}, {'2020-01-01'|'2020-01-02'|'2020-01-09'}::timestamp, {'2020-01-03'|NULL}::timestamp)
generate_series({timestamp|timestamptz} '2024-01-31', '2024-04-30', {'1 month'|'-1 day'|'0'|'1000 hours'})
to_char(@stamp, {'YYYY-MM-DD HH24:MI:SS.MS US FF2'|'Day, FMDay DY dy Month FMMONTH mon DDth FMDDTH'|'HH12 am P.M. BC a.d. CC Q W WW D DDD J SSSS'|'IYYY IY IW ID IDDD Y,YYY YY RM rm'|'"Year" YYYY"T"TZ OF TZH:TZM'|''})
to_char(@span, {'YYYY MM DD HH24:MI:SS.MS'|'HH12 FMMI'|'Day'})
to_char(date '2020-05-05', 'Mon DD')
{to_date|to_timestamp}({'2024-02-29'|'2023-02-29'|'2024/2/9'|'2024'|'x'}, 'YYYY-MM-DD')
{to_date|to_timestamp}({'20240229'|'2024029'|'202'}, 'YYYYMMDD')
to_date({'05 Dec 2000'|'5  dec 69'|'5 DEC 70'|'5 Dex 70'}, {'DD Mon YYYY'|'DD Mon YY'})
to_date('2006-42-4', 'IYYY-IW-ID')
to_date({'2024 366'|'2023 366'}, 'YYYY DDD')
to_date('Monday, March 3rd 44 BC', 'Day, Month DDth YYYY BC')
to_timestamp({'2024-01-02 03:04:05.6 PM'|'2024-01-02 12:04:05.678 am'|'2024-01-02 13:04:05'}, 'YYYY-MM-DD HH:MI:SS.MS AM')
to_timestamp({'2024-01-02T13:04:05.12 -05:30'|'2024-01-02T13:04:05.123456 +02'|'2024-01-02T24:00:00'}, 'YYYY-MM-DD"T"HH24:MI:SS.US TZH:TZM')
to_char({0|12|-485|1234567|0.5|-0.126|1234.5|12.0::float8|-1234.567::float8}, {'999'|'0999'|'9,999.99'|'FM9,999.99'|'FM9990.00'|'990D9'|'S9999'|'9999S'|'9999MI'|'FMMI9999'|'SG9999'|'9999PR'|'9999th'|'$9G999.00'|'"n="9999%'|'.99'})
to_number({'-1,234.56'|'12'|'x'}, {'99G999D9S'|'S9,999.99'|'999999'})
to_number('12,454.8-', '99G999D9S')
to_number('$1,234.56', 'L9,999.99')
to_char({7|0|-0.5|100::float8}, {'FM99.'|'999.'|'9.S'|'FM0.9PR'})
to_number({'1,234.5-'|'5.01-'|'<12>'}, {'9,999.99MI'|'FM9.999999MI'|'999PR'})
to_timestamp('2020-05-06 07:08:09.876543', {'YYYY-MM-DD HH24:MI:SS.FF1'|'YYYY-MM-DD HH24:MI:SS.FF3'})
to_timestamp({'2020 07 30'|'2020 07 -10'}, {'YYYY HH24 TZH'|'YYYY HH24  TZH'})
to_timestamp('2020-05-06 07:00 30', 'YYYY-MM-DD HH24:MI TZM')
to_date('2020 11 3', {'YYYY IW ID'|'IYYY MM DD'|'IYYY IW Dy'})
@shifting = {'1900-01-01 12:00'|'1975-07-01 12:00'|'2005-07-01 12:00'|'2011-03-27 02:30'|'2013-06-01 12:00'|'2014-10-26 01:30'|'2020-06-01 12:00'}
timezone({'MSK'|'sgt'}, @shifting::{timestamp|timestamptz})
concat(@shifting, {' MSK'|' SGT'})::timestamptz
date_trunc('day', @shifting::timestamptz, {'MSK'|'SGT'})
make_timestamptz(2013, 6, 1, 12, 0, 0, {'MSK'|'2'|'+2'|'-02:30'})
{'10:11 Asia/Tokyo'|'2020-01-01 10:11 Asia/Tokyo'|'10:11 Etc/GMT+3'|'10:11 MSK'}::time
{'1.5 seconds 2 milliseconds'|'1.0 seconds 2 milliseconds'|'7 microseconds 0.25 s'}::interval
@span * {0|-1|3|30000}::float8
