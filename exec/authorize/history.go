package authorize

import "acidgate/sql"

// RESTORE is judged by its plan, which reads the table and overwrites it.
func init() { declare(anyone[*sql.Restore]) }
