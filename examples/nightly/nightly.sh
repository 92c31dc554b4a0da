#!/bin/bash
# One night of a small warehouse: orders from MySQL and gzipped click logs in, ORC layers, and a report back to MySQL.
# Nothing in it is Osmia's. To run it there, put its launchers on the PATH.
#
#   nightly.sh DAY LOG_FOLDER jdbc:mysql://HOST/DATABASE USER PASSWORD_FILE
set -euo pipefail
day=$1
logs=$2
mysql=(--connect "$3" --username "$4" --password-file "file://$5")
here=$(dirname "$0")

hive -S -f "$here/tables.hql"

# The source layer.
sqoop import "${mysql[@]}" --table products --hive-import --hive-overwrite --hive-table ods.products -m 1
sqoop import "${mysql[@]}" --target-dir "/origin/orders/$day" --delete-target-dir -m 1 \
  --query "SELECT id, user_id, product_id, amount, created FROM orders WHERE date(created) = '$day' AND \$CONDITIONS" \
  --fields-terminated-by '\t' --null-string '\\N' --null-non-string '\\N' --compress
if hadoop fs -test -e "/origin/clicks/$day"; then
  hadoop fs -rm -r "/origin/clicks/$day"
fi
hadoop fs -mkdir -p "/origin/clicks/$day"
hadoop fs -put "$logs/clicks-$day"*.gz "/origin/clicks/$day"
hive -S --hivevar "day=$day" --hivevar origin=/origin -f "$here/load.hql"

# The detail and summary layers.
spark-sql -S --master yarn --num-executors 8 --executor-memory 4g --hivevar "day=$day" -f "$here/details.sql"
beeline -u "jdbc:hive2://warehouse:10000/ads#day=$day" --silent=true -f "$here/report.hql"

# The report.
sqoop eval "${mysql[@]}" -e "DELETE FROM category_report WHERE dt = '$day'"
sqoop export "${mysql[@]}" --table category_report --hcatalog-database ads --hcatalog-table category_report \
  --hcatalog-partition-keys dt --hcatalog-partition-values "$day"
hadoop fs -cat "/user/hive/warehouse/ads.db/category_report/dt=$day/*"
