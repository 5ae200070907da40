module values-go

go 1.24

require toolbay v0.0.0

replace toolbay => ../../../plugins/sdk/go
