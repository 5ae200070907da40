package toolbay

// Serve hands the plugin to Toolbay. It ends main, and does not return.
//
// In a program that is not built as a component, it checks the definitions and exits.
func Serve(plugin *Plugin) {
	serve(guest{plugin})
}
