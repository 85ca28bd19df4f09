# @summary A release of Hadoop, such as `'3.3'` or `'3.1.1.3.1.4.0-315'`.
type Yarnshim::HadoopVersion = Pattern[/\A\d{1,4}\.\d{1,4}(\.\d{1,4})?([-.+_~][-.+~\w]*)?\z/]
