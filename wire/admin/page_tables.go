package admin

import (
	"cmp"
	"net/url"
	"slices"
	"strconv"
	"strings"

	"acidgate/acid"
)

const tablesPerPage = 12

// tableOrder is a way to sort a census, which comes in order of name.
type tableOrder struct {
	key, label string
	compare    func(a, b acid.TableShape) int
}

var tableOrders = []tableOrder{
	{"deltas", "Most deltas", mostDeltasFirst},
	{"size", "Largest", func(a, b acid.TableShape) int { return cmp.Compare(b.Bytes, a.Bytes) }},
	{"name", "Name", func(_, _ acid.TableShape) int { return 0 }},
}

// tableQuery is which tables the page's address asks for.
type tableQuery struct {
	Filter string
	order  int
	// page counts from 1.
	page int
}

// parseTableQuery takes the default for what it cannot read.
func parseTableQuery(values url.Values) tableQuery {
	page, _ := strconv.Atoi(values.Get("page"))
	order := slices.IndexFunc(tableOrders, func(o tableOrder) bool { return o.key == values.Get("sort") })
	return tableQuery{strings.TrimSpace(values.Get("q")), max(order, 0), max(page, 1)}
}

// Sort is the order's name in an address.
func (q tableQuery) Sort() string { return tableOrders[q.order].key }

func (q tableQuery) link(order, page int) string {
	return "?" + url.Values{"q": {q.Filter}, "sort": {tableOrders[order].key}, "page": {strconv.Itoa(page)}}.Encode() + "#tables"
}

// tableList is one page of the tables that match.
type tableList struct {
	tableQuery
	Rows                 []tableRow
	First, Last, Matches int
	Orders               []orderLink
	// Previous and Next are addresses, or empty.
	Previous, Next string
}

type orderLink struct {
	Label, Address string
	Current        bool
}

type tableRow struct {
	acid.TableShape
	Prefix   string
	Timeline timeline
	Picture  bucketPicture
}

// LiveRows includes the buffered commits.
func (t tableRow) LiveRows() int64 { return t.Rows + t.Buffer.Rows() }

func listTables(census []acid.TableShape, q tableQuery, timelineOf func(acid.TableShape) timeline) tableList {
	filter := strings.ToLower(q.Filter)
	census = slices.DeleteFunc(census, func(t acid.TableShape) bool {
		return filter != "" && !strings.Contains(strings.ToLower(t.Catalog+"."+t.Database+"."+t.Table.Name), filter)
	})
	slices.SortStableFunc(census, tableOrders[q.order].compare)
	pages := max(1, (len(census)+tablesPerPage-1)/tablesPerPage)
	q.page = min(q.page, pages)
	list := tableList{tableQuery: q, First: (q.page-1)*tablesPerPage + 1, Last: min(q.page*tablesPerPage, len(census)), Matches: len(census)}
	for _, t := range census[list.First-1 : list.Last] {
		buckets := 0
		if t.Table.Bucketing != nil {
			buckets = t.Table.Bucketing.Count
		}
		list.Rows = append(list.Rows, tableRow{t, databaseName(t.Catalog, t.Database) + ".", timelineOf(t), drawBuckets(t.Buckets, buckets)})
	}
	for i, o := range tableOrders {
		list.Orders = append(list.Orders, orderLink{o.label, q.link(i, 1), i == q.order})
	}
	if q.page > 1 {
		list.Previous = q.link(q.order, q.page-1)
	}
	if q.page < pages {
		list.Next = q.link(q.order, q.page+1)
	}
	return list
}
