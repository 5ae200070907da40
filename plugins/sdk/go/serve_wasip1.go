package toolbay

import "toolbay/internal/component"

func serve(g guest) {
	component.Serve(g)
}
