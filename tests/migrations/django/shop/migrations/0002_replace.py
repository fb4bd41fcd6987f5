from django.db import migrations


class Migration(migrations.Migration):
    atomic = False
    dependencies = [("shop", "0001_create")]
    operations = [
        migrations.RunSQL("""CALL domino.execute($$ CREATE OR REPLACE STREAM page_totals AS (
            SELECT page, count(*) AS visits, max(seconds) AS longest FROM STREAMING visits GROUP BY page) $$)"""),
    ]
