package console

func (c *console) fixRoutes() routes { return routes{} }
