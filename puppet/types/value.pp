# @summary A value in a Hadoop file. A list is joined with commas.
type Yarnshim::Value = Variant[ScalarData, Array[ScalarData]]
